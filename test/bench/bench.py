"""Measures hello and performance against their peers: one core each, interleaved rounds, median ratios."""

import argparse
import dataclasses
import math
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from broker import kafka_broker
from clients import Client, Load, execute
from probes import PROBES
from rows import Basis, Entry, Row, client_rows, collector_rows, kafka_row, server_rows
from servers import BUILD, CORES, Metrics, Site, cpu_seconds, free_port, make_certificates, pinned, running


def per_client_cpu(client: Client, site: Site, load: Load) -> float:
    """Counted by the server in the middle of a longer run, so no tool's set-up or arithmetic matters."""
    settling = 1.2 if site.tls else 0.2
    longer = dataclasses.replace(load, seconds=load.seconds + math.ceil(settling))
    metrics = Metrics(site)
    command = pinned(CORES[-1:], client.command(site, longer))
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while metrics.total("hello_requests_total") == 0 and process.poll() is None:
            time.sleep(0.01)
        samples = []
        for pause in (settling, load.seconds):
            time.sleep(pause)
            samples.append((metrics.total("hello_requests_total"), cpu_seconds(process.pid)))
        output, errors = process.communicate()
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{errors}")
    client.read(output, longer)  # It raises if there were errors.
    return (samples[1][0] - samples[0][0]) / (samples[1][1] - samples[0][1])


def measure(row: Row, entry: Entry, folder: Path, seconds: int) -> float:
    """Requests in a second of the row's basis, from a fresh server."""
    site = Site(folder, free_port(), row.tls, row.http2)
    load = dataclasses.replace(row.load, seconds=seconds)
    server_cores, client_cores = (CORES[:2], CORES[:2]) if entry.shares_cores else (CORES[:1], CORES[-1:])
    (folder / "records.jsonl").unlink(missing_ok=True)
    with running(pinned(server_cores, entry.server(site)), site.port) as pid:
        if row.basis is Basis.CLIENT_CPU:
            return per_client_cpu(entry.client, site, load)
        before = cpu_seconds(pid)
        output, _ = execute(
            pinned(client_cores, entry.client.command(site, dataclasses.replace(load, server_pid=pid)))
        )
        whole_run_cpu = cpu_seconds(pid) - before
    tally = entry.client.read(output, load)
    return tally.requests / (tally.seconds if row.basis is Basis.WALL else tally.server_cpu or whole_run_cpu)


def compare(row: Row, folder: Path, rounds: int, seconds: int) -> Iterator[str]:
    entries = [row.ours, *row.peers]
    rates: dict[str, list[float]] = {entry.label: [] for entry in entries}
    for number in range(rounds):
        # The order flips each round, so that a drift in the machine's speed favours nobody.
        for entry in entries if number % 2 == 0 else reversed(entries):
            rates[entry.label].append(measure(row, entry, folder, seconds))
    ours = rates[row.ours.label]
    yield f"{row.name}: {statistics.median(ours):,.0f} {row.basis.value}"
    for peer in row.peers:
        ratios = [a / b for a, b in zip(ours, rates[peer.label], strict=True)]
        ratio = statistics.median(ratios)
        verdict = (
            ""
            if peer.target is None
            else f"  target {peer.target:.2f}x: {'met' if ratio >= peer.target else 'MISSED'}"
        )
        spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
        yield f"    {ratio:5.2f}x {spread} {peer.label}, {statistics.median(rates[peer.label]):,.0f}{verdict}"


def lines(options: argparse.Namespace, folder: Path) -> Iterator[str]:
    wanted = re.compile(options.only, re.IGNORECASE).search
    for row in [*server_rows(), *client_rows(), *collector_rows()]:
        if wanted(row.name):
            yield from compare(row, folder, options.rounds, options.seconds)
    if wanted(kafka_row("").name):
        if shutil.which("java") and shutil.which("mvn"):
            with kafka_broker(folder) as brokers:
                yield from compare(kafka_row(brokers), folder, options.rounds, options.seconds)
        else:
            yield "collector, Kafka sink: skipped, since the broker needs Java and Maven"
    for name, probe in PROBES.items():
        if wanted(name):
            yield from probe(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows to run, by name")
    parser.add_argument("--rounds", type=int, default=5, help="default: 5")
    parser.add_argument("--seconds", type=int, default=2, help="of each run; default: 2")
    options = parser.parse_args()
    if len(CORES) < 2:
        sys.exit("the benchmark needs two cores")
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    # Not in /tmp, where a sync may cost nothing.
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        make_certificates(Path(folder))
        for line in lines(options, Path(folder)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
