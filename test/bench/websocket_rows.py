"""WebSocket round trips beside our own small HTTP/1.1 requests, and the memory of an idle WebSocket."""

import contextlib
import dataclasses
import json
import socket
import time
from collections.abc import Iterator
from pathlib import Path

from clients import Client, Load, execute, performance
from rows import GET, Basis, Entry, Row
from servers import Site, free_port, hello, resident_bytes, running

IDLE_CONNECTIONS = 2000
HANDSHAKE = (
    b"GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


def round_trips(*flags: str) -> Client:
    client = performance("--workload=websocket", "--payload_size=64", *flags)
    return dataclasses.replace(
        client, command=lambda site, load: [*client.command(site, load)[:-1], site.url("/ws")]
    )


def websocket_rows() -> list[Row]:
    ours = Entry("WebSocket", hello(), round_trips())
    peers = [Entry("small GET", hello(), GET, 1)]
    return [
        Row("hello, 64 B WebSocket round trip", Basis.SERVER_CPU, ours, peers),
        Row("performance, 64 B WebSocket round trip", Basis.CLIENT_CPU, ours, peers),
    ]


def idle_server_kib(site: Site, pid: int) -> float:
    """The growth of hello's resident memory for each WebSocket that has had an echo and stays open."""
    with contextlib.ExitStack() as connections:
        before = 0
        for count in range(100 + IDLE_CONNECTIONS):
            if count == 100:
                before = resident_bytes(pid)
            connection = connections.enter_context(socket.create_connection(("127.0.0.1", site.port)))
            connection.sendall(HANDSHAKE)
            accepted = connection.recv(1000).startswith(b"HTTP/1.1 101")
            connection.sendall(b"\x81\x82\0\0\0\0hi")
            if not accepted or connection.recv(1000) != b"\x81\x02hi":
                raise RuntimeError("no echo came")
        time.sleep(0.1)
        return (resident_bytes(pid) - before) / IDLE_CONNECTIONS / 1024


def idle_client_kib(site: Site) -> float:
    """The growth of performance's peak memory for each further WebSocket, with its user, at a low rate."""

    def peak(connections: int) -> int:
        output, _ = execute(round_trips("--rate=2500").command(site, Load(connections, seconds=1)))
        return int(json.loads(output)["generator"]["peak_memory_bytes"])

    return (peak(500 + IDLE_CONNECTIONS) - peak(500)) / IDLE_CONNECTIONS / 1024


def idle_websocket(folder: Path) -> Iterator[str]:
    site = Site(folder, free_port())
    with running(hello()(site), site.port) as pid:
        yield f"idle WebSocket, hello: {idle_server_kib(site, pid):.1f} KiB (target: 3)"
        yield f"idle WebSocket, performance: {idle_client_kib(site):.1f} KiB (target: 3)"
