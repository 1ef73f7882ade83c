"""Types lines into a real shell on a terminal, and prints the arguments that each has after one press of Tab.

Usage: press_tab.py bash|zsh PREFIX LINE...
"""

import os
import pty
import re
import sys

SHELLS = {
    "bash": (["--norc"], 'source "$prefix/share/bash-completion/completions/performance"'),
    "zsh": (["-f"], 'fpath+=("$prefix/share/zsh/site-functions"); autoload compinit; compinit -u -D'),
}


def main(shell: str, prefix: str, *lines: str) -> None:
    options, set_up = SHELLS[shell]
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe(shell, [shell, *options], os.environ | {"prefix": prefix, "TERM": "dumb", "HISTFILE": ""})

    def enter(keys: str) -> str:
        """Returns what the command printed between two markers, once the shell is ready for the next."""
        os.write(terminal, f"{keys}\n".encode())
        shown = b""
        while not (match := re.search(rb"\x01(.*)\x02.*ready>", shown, re.DOTALL)):
            shown += os.read(terminal, 4096)
        return match[1].decode()

    # These stand in for the programs, so that a completed line shows its arguments and starts nothing.
    enter(r"""hello() { printf '\1%s\2' "$*"; }; performance() { hello "$@"; }; PS1='ready>'; hello""")
    enter(f"{set_up}; hello")
    for line in lines:
        print(enter(f"{line}\t"))
    os.close(terminal)
    os.waitpid(pid, 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
