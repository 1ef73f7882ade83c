"""Checks that each folder of lib/ includes only what its target uses, and that the targets form no circle.

Usage: layers.py [LIB_FOLDER]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import graphlib

Uses = dict[str, set[str]]

LINKING_COMMAND = re.compile(r"\b(?:hello_library|target_link_libraries)\s*\(([^)]*)\)")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def read_uses(lib: Path) -> Uses:
    """For each folder, the others whose targets its CMakeLists.txt links."""
    lists = {path.parent.name: path for path in sorted(lib.glob("*/CMakeLists.txt"))}
    uses: Uses = {}
    for folder, path in lists.items():
        commands = LINKING_COMMAND.findall(re.sub(r"#.*", "", path.read_text()))
        uses[folder] = (set(re.findall(r"\bhello_(\w+)", " ".join(commands))) & lists.keys()) - {folder}
    return uses


def reachable(folder: str, uses: Uses) -> set[str]:
    found = {folder}
    while more := {used for each in found for used in uses[each]} - found:
        found |= more
    return found


def circles(uses: Uses) -> Iterator[str]:
    remaining = {folder: sorted(used) for folder, used in uses.items()}
    while True:
        try:
            graphlib.TopologicalSorter(remaining).prepare()
            return
        except graphlib.CycleError as error:
            circle: list[str] = error.args[1][::-1]
            remaining[circle[0]].remove(circle[1])
            yield f"these targets use each other in a circle: {' -> '.join(circle)}"


def folder_of(header: str, source: Path, lib: Path) -> str:
    """As the compiler does, it looks beside the source first."""
    beside = source.parent / header
    path = (beside if beside.exists() else lib / header).resolve()
    return path.relative_to(lib).parts[0] if path.is_relative_to(lib) and path.exists() else ""


def stray_includes(lib: Path, uses: Uses) -> Iterator[str]:
    for folder in uses:
        forbidden = uses.keys() - reachable(folder, uses)
        for source in sorted((lib / folder).rglob("*.[ch]pp")):
            for number, line in enumerate(source.read_text().splitlines(), 1):
                if (include := INCLUDE.match(line)) and (
                    other := folder_of(include[1], source, lib)
                ) in forbidden:
                    place = f"{source.relative_to(lib.parent)}:{number}"
                    yield f"{place}: includes {include[1]}, but {folder} does not use {other}"


def main() -> int:
    lib = Path(sys.argv[1] if len(sys.argv) > 1 else "lib").resolve()
    uses = read_uses(lib)
    faults = (
        [*circles(uses), *stray_includes(lib, uses)]
        if uses
        else [f"{lib} has no folder with a CMakeLists.txt"]
    )
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
