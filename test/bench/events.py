"""How many streams of Server-Sent Events one core follows, and how true their gaps read."""

import json
from collections.abc import Iterator
from pathlib import Path

from clients import execute
from servers import CORES, Site, free_port, hello, pinned, running

INTERVAL_MS = 100


def event_streams(folder: Path, streams: int = 15_000, seconds: int = 10) -> Iterator[str]:
    """Each stream has a connection of its own, and each program one core."""
    site = Site(folder, free_port())
    command = [
        str(site.builds.performance / "test/performance"),
        site.url(f"/events?count=0&interval={INTERVAL_MS}&size=64"),
        *("--workload=events", "--num_threads=1", "--warmup=2s", "--json=-"),
        *(f"--num_connections={streams}", f"--duration={seconds}s"),
    ]
    with running(pinned(CORES[:1], hello()(site)), site.port) as server:
        output, _ = execute(pinned(CORES[-1:], [*command, f"--server_pid={server}"]))
    result = json.loads(output)
    cores = {side: result[side]["cpu_seconds"] / result["seconds"] for side in ("generator", "server")}
    yield (
        f"{streams:,} event streams: {result['messages']['rate']:,.0f} events/s "
        f"(due: {streams * 1000 / INTERVAL_MS:,.0f}), "
        f"median gap {result['gap_ms']['p50']:.2f} ms (target: within 1 of {INTERVAL_MS}), "
        f"p99 {result['gap_ms']['p99']:.2f} ms, "
        f"performance {cores['generator']:.0%} and hello {cores['server']:.0%} of a core"
    )
