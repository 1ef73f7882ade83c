"""The latency of small notifications, each on a new connection, while the largest bodies keep arriving."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from clients import Load, execute, performance
from growth import TIME, post, xml
from servers import CORES, ROOT, Site, free_port, hello, pinned, running

LARGEST = 16 * 2**20 - 1000  # The default --max_body_size, less room for the envelope.
SMALL = performance("--workload=publish", "--encoding=json", "--rate=500", "--nokeep_alive")
EVENT = b"example-interfaces:statistics"


def entries(pattern: bytes) -> bytes:
    return b"".join(pattern % number for number in range(LARGEST // len(pattern % 0)))


def largest_json() -> bytes:
    interfaces = entries(b'{"name":"eth%07d","oper-status":"up","in-octets":"123456789012"},')[:-1]
    event = b'"%s":{"sequence-number":"1","interface":[%s]}' % (EVENT, interfaces)
    return post(b"json", b'{"ietf-https-notif:notification":{"eventTime":"%s",%s}}' % (TIME, event))


def largest_xml() -> bytes:
    interfaces = entries(
        b"<interface><name>eth%07d</name><oper-status>up</oper-status><in-octets>1234</in-octets></interface>"
    )
    start = b'<statistics xmlns="urn:example:example-interfaces"><sequence-number>1</sequence-number>'
    return xml(start + interfaces + b"</statistics>")


def largest_cbor() -> bytes:
    interfaces = entries(b"\xa3\x64name\x6aeth%07d\x6boper-status\x62up\x69in-octets\x1b12345678")
    envelope = b"\xa1\x78\x1dietf-https-notif:notification\xa2\x69eventTime\x74" + TIME
    event = b"\x78\x1d" + EVENT + b"\xa2\x6fsequence-number\x01\x69interface\x9f" + interfaces + b"\xff"
    return post(b"cbor", envelope + event)


BODIES: dict[str, Callable[[], bytes]] = {"JSON": largest_json, "XML": largest_xml, "CBOR": largest_cbor}
SETUPS = {
    "": [],
    ", under --yang_dir": [f"--yang_dir={ROOT}/docs/examples/yang"],
    ", into a file": ["--sink=file:{folder}/records.jsonl"],
}


def send_until(done: threading.Event, port: int, request: bytes) -> int:
    """Returns how many were accepted. It shares the generator's core, and gives way to it."""
    os.sched_setaffinity(0, CORES[-1:])
    os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
    count = 0
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        while not done.is_set():
            connection.sendall(request)
            if not (response := connection.recv(4096)).startswith(b"HTTP/1.1 204"):
                raise RuntimeError(f"the large body was refused: {response!r}")
            count += 1
    return count


def latency_beside(folder: Path, flags: list[str], request: bytes) -> str:
    site, done = Site(folder, free_port()), threading.Event()
    with running(pinned(CORES[:1], hello(*flags)(site)), site.port), ThreadPoolExecutor(1) as pool:
        large = pool.submit(send_until, done, site.port, request)
        try:
            output, _ = execute(pinned(CORES[-1:], SMALL.command(site, Load(seconds=3))))
        finally:
            done.set()
        count = large.result()
    (folder / "records.jsonl").unlink(missing_ok=True)
    latency = json.loads(output)["latency_ms"]
    return (
        f"p99 {latency['p99']:.2f} ms (target: under 10), most {latency['max']:.1f} ms, {count} large bodies"
    )


def beside_the_largest(folder: Path) -> Iterator[str]:
    for encoding, make in BODIES.items():
        request = make()
        for setup, flags in SETUPS.items():
            yield f"beside the largest {encoding} body{setup}: {latency_beside(folder, flags, request)}"
