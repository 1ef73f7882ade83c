"""Measures hello and performance against their peers: one core each, interleaved rounds, median ratios."""

import argparse
import os
import re
import resource
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from broker import kafka_broker
from echo_rows import echo_rows
from grpc_rows import grpc_rows
from io_uring_rows import io_uring_rows
from measure import measure
from probes import PROBES
from rows import Row, client_rows, collector_rows, kafka_row, server_rows
from sampling_rows import sampling_rows
from script_rows import script_rows
from servers import BUILD, CORES, ROOT, make_certificates
from stand_in_rows import stand_in_rows
from udp_rows import UDP_PROBES
from users import user_rows
from websocket_rows import websocket_rows

ALLOWED_LOSS = 0.03  # Beside another build.


def verdict(ratio: float, target: float | None, beside: bool) -> str:
    if beside:
        return f"  WORSE by more than {ALLOWED_LOSS:.0%}" if ratio < 1 - ALLOWED_LOSS else ""
    return "" if target is None else f"  target {target:.2f}x: {'met' if ratio >= target else 'MISSED'}"


def compare(row: Row, folder: Path, options: argparse.Namespace) -> Iterator[str]:
    if options.beside:
        row = row.beside(options.beside)
    entries = [row.ours, *row.peers]
    rates: dict[str, list[float]] = {entry.label: [] for entry in entries}
    for number in range(options.rounds):
        # The order flips each round, so that a drift in the machine's speed favours nobody.
        order = entries if number % 2 == 0 else entries[::-1]
        for entry, rate in zip(order, measure(row, order, folder, options.seconds), strict=True):
            rates[entry.label].append(rate)
    ours = rates[row.ours.label]
    mbps = f", {statistics.median(ours) * row.payload * 8e-6:,.0f} Mbps each way" if row.payload else ""
    yield f"{row.name}: {statistics.median(ours):,.0f} {row.basis.value}{mbps}"
    for peer in row.peers:
        ratios = [a / b for a, b in zip(ours, rates[peer.label], strict=True)]
        ratio = statistics.median(ratios)
        digits = 3 if options.beside else 2
        spread = f"({min(ratios):.{digits}f} to {max(ratios):.{digits}f})"
        theirs = f"{peer.label}, {statistics.median(rates[peer.label]):,.0f}"
        yield f"    {ratio:5.{digits}f}x {spread} {theirs}{verdict(ratio, peer.target, bool(options.beside))}"


def lines(options: argparse.Namespace, folder: Path) -> Iterator[str]:
    wanted = re.compile(options.only, re.IGNORECASE).search
    for row in [
        *server_rows(),
        *client_rows(),
        *echo_rows(),
        *sampling_rows(),
        *io_uring_rows(),
        *script_rows(),
        *user_rows(),
        *collector_rows(),
        *grpc_rows(),
        *websocket_rows(),
        *stand_in_rows(),
    ]:
        if wanted(row.name):
            yield from compare(row, folder, options)
    if wanted(kafka_row("").name):
        if shutil.which("java") and shutil.which("mvn"):
            with kafka_broker(folder) as brokers:
                yield from compare(kafka_row(brokers), folder, options)
        else:
            yield "collector, Kafka sink: skipped, since the broker needs Java and Maven"
    for name, probe in (PROBES | UDP_PROBES).items():
        if wanted(name) and not options.beside:
            yield from probe(folder)


def build_folder(text: str) -> Path:
    folder = Path(text).resolve()
    for program in ("hello/hello", "test/performance"):
        if not (folder / program).is_file():
            raise argparse.ArgumentTypeError(f"{folder} has no {program}")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows to run, by name")
    parser.add_argument("--rounds", type=int, default=5, help="default: 5")
    parser.add_argument("--seconds", type=int, default=2, help="of each run; default: 2")
    parser.add_argument(
        "--beside",
        type=build_folder,
        metavar="BUILD_FOLDER",
        help="compare each row with that build's hello or performance, in place of the peers",
    )
    options = parser.parse_args()
    if len(CORES) < 2:
        sys.exit("the benchmark needs two cores")
    os.environ["OPENSSL_CONF"] = str(ROOT / "test/bench/openssl.cnf")
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    # Not in /tmp, where a sync may cost nothing.
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        make_certificates(Path(folder))
        for line in lines(options, Path(folder)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
