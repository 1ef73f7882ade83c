"""What a scenario's users cost."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clients import Client, Load, execute, performance, wrk
from rows import GET, Row, client_row
from servers import BUILD, CORES, ROOT, Site, free_port, hello, pinned, running

USERS = 15_000
THINK_SECONDS = 1
SECONDS = 40  # Each end of the window cuts a pause of every user, which blurs the mean of a short one.
SESSION = ROOT / "test/bench/session.json"
SESSION_JOURNEY = ROOT / "test/bench/session.lua"


def user_rows() -> list[Row]:
    step = performance(f"--scenario={SESSION}")
    built = performance(f"--scenario={ROOT}/test/bench/built_path.lua")
    session = performance(f"--scenario={SESSION_JOURNEY}")
    beside_plain: dict[str, tuple[Client, float | None]] = {"small GET": (GET, 1 / 1.5)}
    return [
        client_row("a step with a cookie, JSON and a capture", step, beside_plain, Load()),
        client_row("a journey that builds its path", built, {"wrk": (wrk(), 1)}, Load()),
        client_row("a journey with a cookie, JSON and a value read", session, beside_plain, Load()),
    ]


def thinking(folder: Path) -> Iterator[str]:
    scenario = folder / "thinking.json"
    scenario.write_text(json.dumps({**json.loads(SESSION.read_text()), "think": f"{THINK_SECONDS}s"}))
    yield thinking_in(folder, scenario, 4)
    journey = folder / "thinking.lua"
    journey.write_text(SESSION_JOURNEY.read_text().replace("-- pause", f'user:think("{THINK_SECONDS}s")'))
    yield thinking_in(folder, journey, 8)


def thinking_in(folder: Path, scenario: Path, target_kib: int) -> str:
    """Memory is the growth from half of the users to all, beside the same for bare connections."""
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
    return (
        f"{scenario.name}, {whole['users']['peak']:,} thinking users: {kib_each(half, whole):.1f} KiB each, "
        f"of which a connection is {bare:.1f} (target: {target_kib} more); "
        f"mean pause {pause / THINK_SECONDS:.2%} of that asked (target: within 1%), "
        f"{whole['generator']['busiest_thread']:.0%} of a core"
    )
