"""wrk's scripts under performance, beside wrk on the same file."""

from clients import Client, Load, performance, wrk
from rows import Row, client_row
from servers import ROOT

AS_PLAIN = 0.97  # Two runs of one command differ by about this much.


def script(name: str) -> Client:
    return performance(f"--script={ROOT}/test/bench/{name}")


def beside_wrk(row: str, name: str) -> Row:
    return client_row(row, script(name), {"wrk": (wrk(name), 1.1)}, Load())


def script_rows() -> list[Row]:
    plain = performance("--header=Accept: text/plain")
    return [
        client_row("static script", script("static.lua"), {"no script": (plain, AS_PLAIN)}, Load()),
        beside_wrk("script with request", "counter.lua"),
        beside_wrk("script with request and response", "checked_counter.lua"),
    ]
