"""What is compared with what, and the targets."""

from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from clients import Client, Load, floor_client, h2load, performance, wrk
from servers import BUILD, ROOT, Builds, Server, floor_server, hello, nginx


class Basis(Enum):
    SERVER_CPU = "per second of server CPU"
    CLIENT_CPU = "per second of client CPU"
    WALL = "per second"


@dataclass(frozen=True)
class Entry:
    label: str
    server: Server
    client: Client
    target: float | None = None  # The least that ours should be, as a multiple of this peer.
    shares_cores: bool = False  # Server and client may each use both.
    builds: Builds = Builds()


@dataclass(frozen=True)
class Row:
    name: str
    basis: Basis
    ours: Entry
    peers: list[Entry] = field(default_factory=list)
    load: Load = Load()
    tls: bool = False
    http2: bool = False
    measures_both: bool = False  # Otherwise it measures hello, unless the basis is the client's CPU.
    payload: int = 0  # Bytes each way, if the row is about Mbps.

    def beside(self, other: Path) -> "Row":
        """This row with one peer: itself, with the measured program taken from the build `other`."""
        by_client = self.basis is Basis.CLIENT_CPU
        builds = Builds(BUILD if by_client else other, other if by_client or self.measures_both else BUILD)
        return replace(self, peers=[replace(self.ours, label="the other build", builds=builds)])


SERVER_FLOOR_TARGETS = {100: 1.0, 1000: 0.92}  # By the number of connections.
GREETING = "--expect_body_contains=Hello, world!"
PIPELINED = Load(depth=16)
GET = performance(GREETING)
FILE_SINK = hello("--sink=file:{folder}/records.jsonl")


def server_row(
    name: str, client: Client, target: float | None, load: Load, tls: bool = False, http2: bool = False
) -> Row:
    peers = [Entry("nginx", nginx, client, target)]
    if client is floor_client and load.depth == 1:
        peers.append(Entry("floor", floor_server, client, SERVER_FLOOR_TARGETS.get(load.connections)))
    return Row(f"hello, {name}", Basis.SERVER_CPU, Entry("hello", hello(), client), peers, load, tls, http2)


def client_row(
    name: str,
    ours: Client,
    peers: dict[str, tuple[Client, float | None]],
    load: Load,
    tls: bool = False,
    http2: bool = False,
) -> Row:
    entries = [Entry(label, hello(), client, target) for label, (client, target) in peers.items()]
    return Row(
        f"performance, {name}",
        Basis.CLIENT_CPU,
        Entry("performance", hello(), ours),
        entries,
        load,
        tls,
        http2,
    )


def publish(encoding: str, *flags: str) -> Client:
    return performance("--workload=publish", f"--encoding={encoding}", *flags)


def collector_row(name: str, client: Client, target: float | None, load: Load) -> Row:
    peers = [Entry("nginx", nginx, client, target)]
    return Row(f"collector, {name}", Basis.SERVER_CPU, Entry("hello", hello(), client), peers, load, tls=True)


def server_rows() -> list[Row]:
    fresh = performance(GREETING, "--nokeep_alive", "--notls_resumption")
    return [
        server_row("small GET", floor_client, 1.25, Load()),
        server_row("16 pipelined", floor_client, 4, PIPELINED),
        server_row("HTTPS", GET, 1, Load(), tls=True),
        server_row("HTTP/2, 16 streams", GET, 1, PIPELINED, http2=True),
        server_row("HTTP/2 over TLS, 16 streams", GET, 1, PIPELINED, tls=True, http2=True),
        server_row("1,000 connections", floor_client, None, Load(1000)),
        server_row("10,000 connections", floor_client, None, Load(10000)),
        server_row("a connection per request", fresh, None, Load()),
        server_row("a full TLS handshake per request", fresh, None, Load(), tls=True),
        Row(
            "both, the default 2,000 B echo",
            Basis.WALL,
            Entry("ours", hello(), performance("--payload_size=2000")),
            [Entry("wrk against hello", hello(), wrk("post.lua", "2000"))],
            measures_both=True,
        ),
        Row(
            "both, two threads each on two shared cores",
            Basis.WALL,
            Entry("two threads", hello("--num_threads=2"), performance(GREETING, "-t2"), shares_cores=True),
            [Entry("one thread", hello(), GET)],
            measures_both=True,
        ),
    ]


def client_rows() -> list[Row]:
    cycle = performance(f"--scenario={ROOT}/docs/examples/scenarios/collector-cycle.json")
    closing = wrk(header="Connection: close")
    return [
        client_row("small GET", GET, {"wrk": (wrk(), 1.25), "floor": (floor_client, 0.98)}, Load()),
        client_row(
            "2,000 B echo",
            performance("--payload_size=2000"),
            {"wrk": (wrk("post.lua", "2000"), 1.25)},
            Load(),
        ),
        client_row(
            "1 MiB echo", performance("--payload_size=1MiB"), {"wrk": (wrk("post.lua", "1048576"), 1)}, Load()
        ),
        client_row("HTTPS", GET, {"wrk": (wrk(), 1)}, Load(), tls=True),
        client_row("16 pipelined", GET, {"h2load": (h2load, 1)}, PIPELINED),
        client_row("HTTP/2, 16 streams", GET, {"h2load": (h2load, 1.3)}, PIPELINED, http2=True),
        client_row(
            "HTTP/2 over TLS, 16 streams", GET, {"h2load": (h2load, 0.9)}, PIPELINED, tls=True, http2=True
        ),
        client_row("six-step scenario", cycle, {"wrk": (wrk("cycle.lua", errors_expected=True), 1)}, Load()),
        client_row("1,000 connections", GET, {"wrk": (wrk(), None)}, Load(1000)),
        client_row("10,000 connections", GET, {"wrk": (wrk(), None)}, Load(10000)),
        client_row(
            "a connection per request",
            performance(GREETING, "--nokeep_alive"),
            {"wrk": (closing, 1.1)},
            Load(),
        ),
    ]


def collector_rows() -> list[Row]:
    targets = {"json": 1.0, "cbor": 1.0, "xml": 1.1}
    large_targets = {"json": 1.0, "cbor": 0.8, "xml": 0.45}
    discard = Entry("discard", hello(), publish("json"), 0.5)
    return [
        *(
            collector_row(f"small {name.upper()}", publish(name), target, Load())
            for name, target in targets.items()
        ),
        *(
            collector_row(f"7 kB {name.upper()}", publish(name, "--payload_size=7000"), target, Load())
            for name, target in large_targets.items()
        ),
        *(
            collector_row(f"{count:,} connections", publish("json"), None, Load(count))
            for count in (500, 1000)
        ),
        Row(
            "collector, file sink", Basis.WALL, Entry("file", FILE_SINK, publish("json")), [discard], tls=True
        ),
    ]


def kafka_row(brokers: str) -> Row:
    file = Entry("file", FILE_SINK, publish("json"), shares_cores=True)
    kafka = Entry(
        "kafka", hello(f"--sink=kafka:{brokers}/bench"), publish("json", "--warmup=5"), shares_cores=True
    )
    return Row("collector, Kafka sink", Basis.WALL, kafka, [file], tls=True)
