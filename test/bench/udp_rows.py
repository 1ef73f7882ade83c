"""What one core takes of UDP-Notif into the file sink, and whether every datagram is accounted for."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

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


def send(folder: Path, rate: float, size: int, seconds: float = 5, niceness: int = 0) -> Account:
    """With `niceness`, hello shares the sender's core at that priority, and so cannot keep up."""
    site = Site(folder, free_port())
    records = folder / "udp.jsonl"
    server = ["nice", f"-n{niceness}", *hello("--udp_port=0", f"--sink=file:{records}")(site)]
    with running(pinned(CORES[-1:] if niceness else CORES[:1], server), site.port) as pid:
        metrics = Metrics(site)
        port = metrics.total("hello_udp_port")
        before = cpu_seconds(pid)
        sender = [str(BUILD / "test/bench/udp_sender"), *map(str, (port, rate, seconds, size))]
        output, _ = execute(pinned(CORES[-1:], sender))
        sent = int(number(r"(\d+) datagrams", output))
        deadline = time.monotonic() + 30  # An incomplete message is counted after 10 s.
        while sum((counted := outcomes(metrics)).values()) < sent and time.monotonic() < deadline:
            time.sleep(0.05)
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


UDP_PROBES: dict[str, Callable[[Path], Iterator[str]]] = {
    "UDP-Notif, small": small,
    "UDP-Notif, segmented": segmented,
    "UDP-Notif, past capacity": past_capacity,
}
