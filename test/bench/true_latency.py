"""How near the reported times come to those of a packet capture, also when the generator is held up."""

import contextlib
import json
import math
import signal
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from servers import BUILD, CORES, Site, free_port, hello, pinned, running

RATE, CONNECTIONS, SECONDS, LAG_MS = 500, 20, 10, 5
PAUSE_SECONDS, PERIOD_SECONDS = 0.025, 0.1237  # Out of step with the requests.
ETH_P_IP, SO_RCVBUFFORCE, SO_TIMESTAMPNS = 0x0800, 33, 35


def capture() -> socket.socket:
    """The kernel keeps the packets until the run is over, so capturing takes no core."""
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
    tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 256 << 20)
    tap.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
    tap.bind(("lo", ETH_P_IP))
    tap.setblocking(False)
    return tap


def captured_ms(tap: socket.socket, port: int) -> list[float]:
    """From each request's packet to that of its response."""
    sent: dict[int, int] = {}
    times = []
    with contextlib.suppress(BlockingIOError):
        while True:
            packet, notes, _, _ = tap.recvmsg(2000, 64)
            if packet[9] != socket.IPPROTO_TCP:
                continue
            source, destination = struct.unpack_from("!HH", packet, 20)
            payload = packet[20 + (packet[32] >> 4) * 4 :]
            seconds, nanoseconds = struct.unpack("qq", notes[0][2])
            if destination == port and payload.startswith(b"GET"):
                sent[source] = seconds * 10**9 + nanoseconds
            elif source == port and payload.startswith(b"HTTP"):
                times.append((seconds * 10**9 + nanoseconds - sent.pop(destination)) / 1e6)
    return times


def percentiles(times: list[float]) -> tuple[float, ...]:
    return tuple(sorted(times)[math.ceil(len(times) * share) - 1] for share in (0.5, 0.99))


def load(command: list[str], is_held_up: bool) -> None:
    with subprocess.Popen(pinned(CORES[-1:], command), stdout=subprocess.DEVNULL) as process:
        while is_held_up and process.poll() is None:
            time.sleep(PERIOD_SECONDS - PAUSE_SECONDS)
            process.send_signal(signal.SIGSTOP)
            time.sleep(PAUSE_SECONDS)
            process.send_signal(signal.SIGCONT)
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed")


def by_performance(site: Site, is_held_up: bool) -> tuple[float, ...]:
    output = site.folder / "latency.json"
    flags = [f"-R{RATE}", f"-c{CONNECTIONS}", f"-d{SECONDS}", "-t1", f"--json={output}", "--minloglevel=2"]
    load([str(BUILD / "test/performance"), *flags, site.url()], is_held_up)
    times = json.loads(output.read_text())["service_time_ms"]
    return times["p50"], times["p99"]


def by_h2load(site: Site, is_held_up: bool) -> tuple[float, ...]:
    log = site.folder / "h2load.tsv"
    log.unlink(missing_ok=True)
    flags = [f"--rps={RATE // CONNECTIONS}", f"-c{CONNECTIONS}", f"-n{RATE * SECONDS}", f"--log-file={log}"]
    load(["h2load", "--h1", *flags, site.url()], is_held_up)
    return percentiles([int(line.split()[2]) / 1000 for line in log.read_text().splitlines()])


def true_latency(folder: Path) -> Iterator[str]:
    for is_held_up, target in ((False, "20 us or 1%"), (True, "10%")):
        for name, measure in (("performance", by_performance), ("h2load", by_h2load)):
            site = Site(folder, free_port())
            try:
                tap = capture()
            except PermissionError:
                yield "true latency: skipped, since a packet capture needs root"
                return
            with tap, running(pinned(CORES[:1], hello(f"--echo_request_lag={LAG_MS}")(site)), site.port):
                reported = measure(site, is_held_up)
                true = percentiles(captured_ms(tap, site.port))
            pairs = zip(("p50", "p99"), reported, true, strict=True)
            figures = ", ".join(
                f"{label} {ours:.3f} ms for a true {truth:.3f}" for label, ours, truth in pairs
            )
            yield f"{name}, {'stopped for a fifth' if is_held_up else 'quiet'}: {figures} (target: {target})"
