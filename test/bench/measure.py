"""One round of a row: a figure for each of its entries, from fresh servers."""

import contextlib
import dataclasses
import math
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from clients import Load, Tally, execute
from rows import Basis, Entry, Row
from servers import CORES, Metrics, Site, cpu_seconds, free_port, pinned, running

# A shared machine changes speed from one second to the next. Turns this short meet the same.
TURN_SECONDS = 0.1


@dataclass(frozen=True)
class Pair:
    """A server and the client that loads it."""

    entry: Entry
    site: Site
    load: Load
    server: int
    client: subprocess.Popen[bytes]
    output: IO[str]
    errors: IO[str]

    def signal(self, number: int) -> None:
        os.kill(self.server, number)
        self.client.send_signal(number)

    def tally(self) -> Tally:
        """Raises if the run had errors."""
        status = self.client.wait()
        for stream in (self.output, self.errors):
            stream.seek(0)
        if status != 0:
            # A verdict of FAILED gives its reasons in the output.
            raise RuntimeError(f"{self.client.args!r} failed:\n{self.errors.read() or self.output.read()}")
        return self.entry.client.read(self.output.read(), self.load)


@contextlib.contextmanager
def stopped_pair(row: Row, entry: Entry, folder: Path, seconds: int) -> Iterator[Pair]:
    site = Site(folder, free_port(), row.tls, row.http2, entry.builds)
    with (
        running(pinned(CORES[:1], entry.server(site)), site.port) as server,
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
    ):
        load = dataclasses.replace(row.load, seconds=seconds, server_pid=server)
        command = pinned(CORES[-1:], entry.client.command(site, load))
        with subprocess.Popen(command, stdout=output, stderr=errors) as client:
            pair = Pair(entry, site, load, server, client, output, errors)
            pair.signal(signal.SIGSTOP)
            try:
                yield pair
            finally:
                client.kill()


@contextlib.contextmanager
def turn_of(pair: Pair) -> Iterator[None]:
    pair.signal(signal.SIGCONT)
    yield
    pair.signal(signal.SIGSTOP)


def take_turns(pairs: Sequence[Pair], seconds_each: float) -> None:
    for _ in range(round(seconds_each / TURN_SECONDS)):
        for pair in pairs:
            with turn_of(pair):
                time.sleep(TURN_SECONDS)


def finish_in_turns(pairs: Sequence[Pair]) -> None:
    while busy := [pair for pair in pairs if pair.client.poll() is None]:
        take_turns(busy, TURN_SECONDS)


def per_server_cpu(pairs: Sequence[Pair]) -> list[float]:
    before = [cpu_seconds(pair.server) for pair in pairs]
    finish_in_turns(pairs)
    rates = []
    for pair, start in zip(pairs, before, strict=True):
        tally = pair.tally()
        rates.append(tally.requests / (tally.server_cpu or cpu_seconds(pair.server) - start))
    return rates


def per_client_cpu(pairs: Sequence[Pair], settling: float, seconds: int) -> list[float]:
    """Counted by the server in the middle of a longer run, so no tool's set-up or arithmetic matters."""

    def sample(pair: Pair) -> tuple[int, float]:
        os.kill(pair.server, signal.SIGCONT)
        # Over a WebSocket, a request is one message.
        requests = Metrics(pair.site).total("hello_(?:requests|websocket_messages)_total")
        os.kill(pair.server, signal.SIGSTOP)
        if requests == 0 or pair.client.poll() is not None:
            raise RuntimeError(f"{pair.client.args!r} was not sending when it was measured")
        return requests, cpu_seconds(pair.client.pid)

    take_turns(pairs, settling)
    first = [sample(pair) for pair in pairs]
    take_turns(pairs, seconds)
    last = [sample(pair) for pair in pairs]
    finish_in_turns(pairs)
    for pair in pairs:
        pair.tally()
    return [(b[0] - a[0]) / (b[1] - a[1]) for a, b in zip(first, last, strict=True)]


def per_second(row: Row, entry: Entry, folder: Path, seconds: int) -> float:
    site = Site(folder, free_port(), row.tls, row.http2, entry.builds)
    load = dataclasses.replace(row.load, seconds=seconds)
    server_cores, client_cores = (CORES[:2], CORES[:2]) if entry.shares_cores else (CORES[:1], CORES[-1:])
    (folder / "records.jsonl").unlink(missing_ok=True)
    with running(pinned(server_cores, entry.server(site)), site.port):
        output, _ = execute(pinned(client_cores, entry.client.command(site, load)))
    tally = entry.client.read(output, load)
    return tally.requests / tally.seconds


def measure(row: Row, entries: Sequence[Entry], folder: Path, seconds: int) -> list[float]:
    """Each entry's requests in a second of the row's basis."""
    if row.basis is Basis.WALL:  # The clock does not stop with a program, so these run one after another.
        return [per_second(row, entry, folder, seconds) for entry in entries]
    settling = (1.2 if row.tls else 0.2) + row.load.connections / 5000
    by_client = row.basis is Basis.CLIENT_CPU
    length = math.ceil((seconds + settling) * len(entries) + 0.5) if by_client else seconds * len(entries)
    with contextlib.ExitStack() as stack:
        pairs = [stack.enter_context(stopped_pair(row, entry, folder, length)) for entry in entries]
        return per_client_cpu(pairs, settling, seconds) if by_client else per_server_cpu(pairs)
