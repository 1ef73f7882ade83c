"""Figures that stand alone, with no peer to compare with."""

import contextlib
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from clients import Client, Load, Tally, execute, performance
from events import event_streams
from gate import gate
from growth import growth
from large_bodies import beside_the_largest
from sampling_rows import request_log
from servers import CORES, Server, Site, free_port, hello, pinned, resident_bytes, running
from true_latency import true_latency
from users import thinking
from websocket_rows import idle_websocket

IDLE_CONNECTIONS = 2000


def tally(folder: Path, server: Server, client: Client, load: Load) -> tuple[Tally, float]:
    site = Site(folder, free_port())
    with running(pinned(CORES[:1], server(site)), site.port):
        output, cpu = execute(pinned(CORES[-1:], client.command(site, load)))
    return client.read(output, load), cpu


def idle_kib(folder: Path, tls: bool) -> float:
    """The growth of hello's resident memory for each connection that has made a request and stays open."""
    site = Site(folder, free_port(), tls)
    context = ssl.create_default_context(cafile=folder / "ca.pem")
    with running(hello()(site), site.port) as pid, contextlib.ExitStack() as connections:
        before = 0
        for count in range(100 + IDLE_CONNECTIONS):
            if count == 100:
                before = resident_bytes(pid)
            connection = socket.create_connection(("127.0.0.1", site.port))
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if tls:
                connection = context.wrap_socket(connection, server_hostname="localhost")
            connections.enter_context(connection).sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            if b"Hello" not in connection.recv(1000):
                raise RuntimeError("no greeting came")
        time.sleep(0.1)
        return (resident_bytes(pid) - before) / IDLE_CONNECTIONS / 1024


def lag(folder: Path) -> Iterator[str]:
    result, _ = tally(folder, hello("--echo_request_lag=50"), performance("--payload_size=2000"), Load(10))
    yield f"50 ms lag, 10 connections: median {result.median_ms:.2f} ms (target: under 51)"


def idle(folder: Path) -> Iterator[str]:
    yield f"idle connection, plain: {idle_kib(folder, tls=False):.1f} KiB (target: 8)"
    yield f"idle connection, TLS: {idle_kib(folder, tls=True):.1f} KiB (target: 10)"


def pacing(folder: Path) -> Iterator[str]:
    for rate, depth in ((10, 1), (1000, 1), (100_000, 16)):
        result, cpu = tally(folder, hello(), performance(f"--rate={rate}"), Load(depth=depth, seconds=5))
        yield (
            f"pacing at {rate:,}/s: achieved {result.requests / result.seconds:,.1f}/s (target: within 1%), "
            f"median {result.median_ms:.3f} ms, median wait to be sent {result.send_delay_ms:.3f} ms, "
            f"{cpu / result.seconds:.1%} of a core"
        )


PROBES: dict[str, Callable[[Path], Iterator[str]]] = {
    "lag": lag,
    "idle": idle,
    "idle WebSocket": idle_websocket,
    "pacing": pacing,
    "growth": growth,
    "thinking": thinking,
    "largest body": beside_the_largest,
    "event streams": event_streams,
    "request log": request_log,
    "true latency": true_latency,
    "regression gate": gate,
}
