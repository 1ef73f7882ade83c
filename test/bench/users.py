"""What a scenario's users cost."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clients import Load, execute, performance
from rows import GET, Row, client_row
from servers import BUILD, CORES, ROOT, Site, free_port, hello, pinned, running

USERS = 15_000
THINK_SECONDS = 1
SECONDS = 40  # Each end of the window cuts a pause of every user, which blurs the mean of a short one.
SESSION = ROOT / "test/bench/session.json"


def user_rows() -> list[Row]:
    step = performance(f"--scenario={SESSION}")
    return [
        client_row("a step with a cookie, JSON and a capture", step, {"small GET": (GET, 1 / 1.5)}, Load())
    ]


def thinking(folder: Path) -> Iterator[str]:
    """Memory is the growth from half of the users to all, beside the same for bare connections."""
    scenario = folder / "thinking.json"
    scenario.write_text(json.dumps({**json.loads(SESSION.read_text()), "think": f"{THINK_SECONDS}s"}))
    site = Site(folder, free_port())

    def run(*flags: str) -> dict[str, Any]:
        command = [str(BUILD / "test/performance"), "--json=-", "-t1", *flags, site.url()]
        result: dict[str, Any] = json.loads(execute(pinned(CORES[-1:], command))[0])
        return result

    def kib_each(half: dict[str, Any], whole: dict[str, Any]) -> float:
        grown: int = whole["generator"]["peak_memory_bytes"] - half["generator"]["peak_memory_bytes"]
        return grown / (USERS / 2) / 1024

    with running(pinned(CORES[:1], hello()(site)), site.port):
        flags = f"--scenario={scenario}", "--warmup=3s"
        half = run(*flags, f"--num_users={USERS // 2}", "-d2s")
        whole = run(*flags, f"--num_users={USERS}", f"-d{SECONDS}s")
        bare = kib_each(*(run(f"-c{count}", f"--rate={count}", "-d2s") for count in (USERS // 2, USERS)))
    pause = whole["connection_seconds"]["thinking"] / whole["traffic"]["valid_responses"]
    yield (
        f"{whole['users']['peak']:,} thinking users: {kib_each(half, whole):.1f} KiB each, "
        f"of which a connection is {bare:.1f} (target: 4 more); "
        f"mean pause {pause / THINK_SECONDS:.2%} of that asked (target: within 1%), "
        f"{whole['generator']['busiest_thread']:.0%} of a core"
    )
