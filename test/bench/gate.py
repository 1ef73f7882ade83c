"""How often the live comparison is right about a real service, beside processes that are busy at random."""

import collections
import contextlib
import json
import multiprocessing
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from servers import BUILD, ROOT

TRIALS = 20
NEIGHBOURS = 4
LONGEST_SECONDS = 60
MEAN_SPELL_SECONDS = 0.5


def be_busy_at_random(seed: int) -> None:
    chance = random.Random(seed)
    end = time.monotonic() + 2 * TRIALS * (LONGEST_SECONDS + 5)
    while time.monotonic() < end:
        until = time.monotonic() + chance.expovariate(1 / MEAN_SPELL_SECONDS)
        while time.monotonic() < until:
            pass
        time.sleep(chance.expovariate(1 / MEAN_SPELL_SECONDS))


@contextlib.contextmanager
def neighbours() -> Iterator[None]:
    processes = [multiprocessing.Process(target=be_busy_at_random, args=(n,)) for n in range(NEIGHBOURS)]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()


def trial(slowdown: float) -> tuple[str, float, float]:
    """Returns the outcome, the change in the mean, and the seconds that it took."""
    service = f"exec /usr/bin/python3 -B {ROOT}/test/bench/gate_service.py {{port}}"
    command = [str(BUILD / "test/performance"), "compare", "/items", "-c4", "--max_regression=5%", "--json=-"]
    command += [f"-d{LONGEST_SECONDS}s", f"--server=old={service} 0", f"--server=new={service} {slowdown}"]
    began = time.monotonic()
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if not finished.stdout:
        raise RuntimeError(f"the comparison failed:\n{finished.stderr}")
    result = json.loads(finished.stdout)
    change = next(figure["change"] for figure in result["figures"] if figure["name"] == "mean")
    return result["outcome"], change, time.monotonic() - began


def gate(_: Path) -> Iterator[str]:
    with neighbours():
        for slowdown, target in ((0.1, "18 fail, none passes"), (0, "18 pass, none fails")):
            outcomes, changes, seconds = zip(*(trial(slowdown) for _ in range(TRIALS)), strict=True)
            counts = collections.Counter(outcomes)
            yield (
                f"gate, {slowdown:.0%} slower: {counts['failed']} failed, "
                f"{counts['inconclusive']} inconclusive, {counts['passed']} passed (target: {target}); "
                f"mean {min(changes):+.1%} to {max(changes):+.1%}; "
                f"median {statistics.median(seconds):.0f} s, longest {max(seconds):.0f} s"
            )
