"""What one core takes of UDP-Notif into a file or the spool, and whether every datagram is accounted for."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from broker import kafka_broker
from clients import execute, number
from servers import BUILD, CORES, Metrics, Site, cpu_seconds, free_port, hello, pinned, running

SMALL = 200
LARGE = 14_000  # Ten segments.
PACING_TOLERANCE = 0.999  # The sender stops on time, a few notifications short.


@dataclass(frozen=True)
class Account:
    rate: float  # Of notifications sent.
    sent: int  # This and the next two are datagrams.
    stored: int  # Reckoned from the lines of the file, not from hello's counters.
    losses: dict[str, int]
    cores: float

    def is_exact(self) -> bool:
        return self.stored + sum(self.losses.values()) == self.sent

    def __str__(self) -> str:
        losses = "".join(f" + {count:,} {outcome}" for outcome, count in self.losses.items())
        return f"{self.sent:,} datagrams sent, {self.stored:,} stored{losses}"


def outcomes(metrics: Metrics) -> dict[str, int]:
    found = re.findall(
        r'^hello_udp_datagrams_total{outcome="(\w+)"} ([1-9]\d*)$', metrics.page(), re.MULTILINE
    )
    return {outcome: int(count) for outcome, count in found}


def sender(metrics: Metrics, rate: float, seconds: float, size: int) -> list[str]:
    arguments = (metrics.total("hello_udp_port"), rate, seconds, size)
    return pinned(CORES[-1:], [str(BUILD / "test/bench/udp_sender"), *map(str, arguments)])


def await_outcomes(metrics: Metrics, sent: int) -> dict[str, int]:
    deadline = time.monotonic() + 30  # An incomplete message is counted after 10 s.
    while sum((counted := outcomes(metrics)).values()) < sent and time.monotonic() < deadline:
        time.sleep(0.05)
    return counted


def send(folder: Path, rate: float, size: int, seconds: float = 5, niceness: int = 0) -> Account:
    """With `niceness`, hello shares the sender's core at that priority, and so cannot keep up."""
    site = Site(folder, free_port())
    records = folder / "udp.jsonl"
    server = ["nice", f"-n{niceness}", *hello("--udp_port=0", f"--sink=file:{records}")(site)]
    with running(pinned(CORES[-1:] if niceness else CORES[:1], server), site.port) as pid:
        metrics = Metrics(site)
        before = cpu_seconds(pid)
        output, _ = execute(sender(metrics, rate, seconds, size))
        sent = int(number(r"(\d+) datagrams", output))
        counted = await_outcomes(metrics, sent)
        cpu = cpu_seconds(pid) - before
    with records.open("rb") as lines:
        stored = sum(1 for _ in lines)
    records.unlink()
    notifications = int(number(r"(\d+) notifications", output))
    elapsed = number(r"([\d.]+) seconds", output)
    counted.pop("accepted", None)
    return Account(notifications / elapsed, sent, stored * sent // notifications, counted, cpu / elapsed)


def verdict(account: Account, rate: float) -> str:
    if account.stored != account.sent or account.losses:
        return "MISSED"
    return "met" if account.rate >= rate * PACING_TOLERANCE else "NOT SHOWN, since the sender fell behind"


def small(folder: Path, rate: float = 100_000) -> Iterator[str]:
    account = send(folder, rate, SMALL)
    yield (
        f"UDP-Notif, {SMALL} B JSON: {account.rate:,.0f}/s on {account.cores:.0%} of a core; {account} "
        f"(target: {rate:,.0f}/s with none lost: {verdict(account, rate)})"
    )


def segmented(folder: Path, mbps: float = 500) -> Iterator[str]:
    rate = mbps * 1e6 / 8 / LARGE
    account = send(folder, rate, LARGE)
    yield (
        f"UDP-Notif, {LARGE:,} B JSON in segments: {account.rate * LARGE * 8 / 1e6:,.0f} Mbps "
        f"on {account.cores:.0%} of a core; {account} "
        f"(target: {mbps:,.0f} Mbps with none lost: {verdict(account, rate)})"
    )


def past_capacity(folder: Path, rate: float = 1_000_000, seconds: float = 2) -> Iterator[str]:
    for size in (SMALL, LARGE):
        account = send(folder, rate, size, seconds, niceness=19)
        exact = "met" if account.losses else "NOT SHOWN, since hello kept up"
        yield (
            f"UDP-Notif past capacity, {size:,} B: {account} "
            f"(target: stored and lost add up to sent: {exact if account.is_exact() else 'MISSED'})"
        )


def drain_rate(metrics: Metrics, backlog: int) -> float:
    """From the first delivery until the whole backlog is delivered, or a minute has passed."""
    deadline = time.monotonic() + 60

    def reach(count: int) -> tuple[int, float]:
        while (done := metrics.total("hello_spool_delivered_total")) < count and time.monotonic() < deadline:
            time.sleep(0.01)
        return done, time.monotonic()

    (first, start), (last, end) = reach(1), reach(backlog)
    return (last - first) / (end - start)


def spooled(folder: Path, rate: float = 100_000, meanwhile: float = 5_000) -> Iterator[str]:
    if not (shutil.which("java") and shutil.which("mvn")):
        yield "UDP-Notif, spool: skipped, since the broker needs Java and Maven"
        return
    with tempfile.TemporaryDirectory(dir=folder) as own:
        site, broker_port = Site(folder, free_port()), free_port()
        server = hello("--udp_port=0", f"--sink=kafka:127.0.0.1:{broker_port}/bench", f"--spool={own}/spool")
        with running(pinned(CORES[:1], [*server(site), "--minloglevel=3"]), site.port) as pid:
            metrics = Metrics(site)
            before = cpu_seconds(pid)
            output, _ = execute(sender(metrics, rate, 5, SMALL))
            sent, elapsed = int(number(r"(\d+) datagrams", output)), number(r"([\d.]+) seconds", output)
            losses = await_outcomes(metrics, sent)
            backlog = losses.pop("accepted", 0)
            account = Account(sent / elapsed, sent, backlog, losses, (cpu_seconds(pid) - before) / elapsed)
            yield (
                f"UDP-Notif into the spool: {account.rate:,.0f}/s on {account.cores:.0%} of a core; "
                f"{account} (target: {rate:,.0f}/s with none lost: {verdict(account, rate)})"
            )
            os.kill(pid, signal.SIGSTOP)  # So that it delivers nothing before the measurement.
            with kafka_broker(Path(own), broker_port):
                os.kill(pid, signal.SIGCONT)
                metrics = Metrics(site)
                with subprocess.Popen(sender(metrics, meanwhile, 60, SMALL)) as more:
                    drained = drain_rate(metrics, backlog)
                    more.kill()
    yield (
        f"The spool drains at {drained:,.0f}/s while {meanwhile:,.0f}/s arrive "
        f"(target: 20,000/s: {'met' if drained >= 20_000 else 'MISSED'})"
    )


UDP_PROBES: dict[str, Callable[[Path], Iterator[str]]] = {
    "UDP-Notif, small": small,
    "UDP-Notif, segmented": segmented,
    "UDP-Notif, past capacity": past_capacity,
    "UDP-Notif, spool": spooled,
}
