"""What it costs to follow single requests."""

import json
from collections.abc import Iterator
from pathlib import Path

from clients import Load, execute, performance
from rows import GET, GREETING, Row, client_row
from servers import CORES, Site, free_port, hello, pinned, running


def sampling_rows() -> list[Row]:
    return [client_row("--trace", performance(GREETING, "--trace"), {"small GET": (GET, 0.95)}, Load())]


def request_log(folder: Path) -> Iterator[str]:
    """The generator and the thread that writes its log share one core."""
    site, log = Site(folder, free_port()), folder / "requests.jsonl"
    command = performance(GREETING, f"--request_log={log}").command(site, Load(seconds=5))
    with running(pinned(CORES[:1], hello()(site)), site.port):
        result = json.loads(execute(pinned(CORES[-1:], command))[0])
    with log.open("rb") as lines:
        missing = result["requests"]["started"] - sum(1 for _ in lines)
    log.unlink()
    rate = result["request_rate"]
    yield f"a full request log: {rate:,.0f} requests/s (target: 100,000), {missing} lines missing"
