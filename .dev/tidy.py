"""Runs clang-tidy on source files, skipping those that have passed before with the same content.

Usage: tidy.py CACHE_FOLDER FILE...
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path.cwd()


@functools.cache
def digest_of(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


@functools.cache
def tidy_version() -> bytes:
    return subprocess.run([TIDY, "--version"], check=True, capture_output=True).stdout.splitlines()[0]


def fingerprint(command: str) -> str:
    """Covers all that the verdict depends on, wherever the checkout lies."""
    words = [word for word in shlex.split(command) if word != "-Werror"]
    del words[words.index("-o") : words.index("-o") + 2]
    rule = subprocess.run([*words, "-M"], check=True, stdout=subprocess.PIPE, text=True).stdout
    digest = hashlib.sha256(tidy_version() + " ".join(words).replace(str(ROOT), "").encode())
    for path in [".clang-tidy", *re.findall(r"(?:\\ |[^\s\\])+", rule)[1:]]:
        digest.update(digest_of(path.replace("\\ ", " ")))
    return digest.hexdigest()


def passes(source: str, command: str, cache: Path) -> bool:
    stamp = cache / fingerprint(command)
    if stamp.exists():
        return True
    # Warnings are g++'s job, and clang does not know all of its options.
    tidy = [TIDY, "--quiet", "-p", "build-lint", "--extra-arg=-w", source]
    outcome = subprocess.run(tidy, check=False, capture_output=True, text=True)
    if outcome.returncode != 0:
        print(outcome.stdout or outcome.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    cache = Path(sys.argv[1])
    cache.mkdir(parents=True, exist_ok=True)
    entries = json.loads(Path("build-lint/compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    sources = [name for name in sys.argv[2:] if name.endswith(".cpp")]
    if unbuilt := [name for name in sources if Path(name).resolve() not in commands]:
        print("not part of any CMake target:", *unbuilt)
        return 1
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda name: passes(name, commands[Path(name).resolve()], cache), sources))
    print(f"clang-tidy: {sum(verdicts)} of {len(sources)} files are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
