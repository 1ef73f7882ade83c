"""How the server's time and memory grow when one request has ten times as many parts."""

import socket
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from servers import Site, cpu_seconds, free_port, hello, running

TIME = b"2024-02-01T12:00:00Z"
ROUNDS = 3


def parts(pattern: bytes, count: int) -> bytes:
    return b"".join(pattern % number for number in range(count))


def post(encoding: bytes, body: bytes) -> bytes:
    header = b"POST /relay-notification HTTP/1.1\r\nHost: x\r\nContent-Type: application/%s\r\n" % encoding
    return header + b"Content-Length: %d\r\n\r\n" % len(body) + body


def fields(count: int) -> bytes:
    return b"GET / HTTP/1.1\r\nHost: x\r\n" + parts(b"h%06d: value\r\n", count) + b"\r\n"


def chunks(count: int) -> bytes:
    header = b"POST /ack HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n"
    return header + b"1\r\nx\r\n" * count + b"0\r\n\r\n"


def json_keys(count: int) -> bytes:
    event = b"{" + parts(b'"k%06d":1,', count) + b'"z":1}'
    return post(b"json", b'{"ietf-https-notif:notification":{"eventTime":"%s","m:e":%s}}' % (TIME, event))


def cbor_keys(count: int) -> bytes:
    envelope = b"\xa1\x78\x1dietf-https-notif:notification\xa2\x69eventTime\x74" + TIME + b"\x63m:e"
    return post(b"cbor", envelope + b"\xbf" + parts(b"\x67k%06d\x01", count) + b"\xff")


def xml(event: bytes) -> bytes:
    root = b'<notification xmlns="urn:ietf:params:xml:ns:netconf:notification:1.0">'
    return post(b"xml", root + b"<eventTime>%s</eventTime>%s</notification>" % (TIME, event))


# The name, the request, the smaller count, and how many times to send it.
SHAPES: list[tuple[str, Callable[[int], bytes], int, int]] = [
    ("header fields", fields, 99, 2000),
    ("one-byte chunks", chunks, 100_000, 1),
    ("JSON keys", json_keys, 90_000, 1),
    ("CBOR keys", cbor_keys, 90_000, 1),
    ("XML list entries", lambda count: xml(b"<e>" + parts(b"<a>%06d</a>", count) + b"</e>"), 90_000, 1),
    ("XML names", lambda count: xml(b"<e>" + parts(b"<a%06d/>", count) + b"</e>"), 90_000, 1),
    ("XML attributes", lambda count: xml(b"<e" + parts(b' a%06d=""', count) + b"/>"), 90_000, 1),
]


def peak_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def cost(folder: Path, request: bytes, times: int) -> tuple[float, float]:
    """Milliseconds of CPU for each request, and MiB of growth, in a fresh server that stores what it gets."""
    site = Site(folder, free_port())
    (folder / "records.jsonl").unlink(missing_ok=True)
    with (
        running(
            hello("--sink=file:{folder}/records.jsonl", "--max_buffered_size=1GiB")(site), site.port
        ) as pid,
        socket.create_connection(("127.0.0.1", site.port), timeout=60) as connection,
    ):
        cpu, memory = cpu_seconds(pid), peak_mib(pid)
        for _ in range(times):
            connection.sendall(request)
            if not (response := connection.recv(4096)).startswith(b"HTTP/1.1 20"):
                raise RuntimeError(f"the request was refused: {response!r}")
        return (cpu_seconds(pid) - cpu) * 1000 / times, peak_mib(pid) - memory


def growth(folder: Path) -> Iterator[str]:
    for name, make, count, times in SHAPES:
        requests = make(count), make(10 * count)
        rounds = [[cost(folder, request, times) for request in requests] for _ in range(ROUNDS)]
        sides = []
        for side, size in enumerate((count, 10 * count)):
            milliseconds, mib = (statistics.median(costs[side][kind] for costs in rounds) for kind in (0, 1))
            sides.append(f"{size:,} take {milliseconds:.3f} ms and {mib:.1f} MiB")
        yield f"growth, {name}: {'; '.join(sides)}"
