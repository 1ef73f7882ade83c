"""The load generators that benchmarks run. Each fails rather than report a run that had errors."""

import json
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from servers import BUILD, ROOT, Site


@dataclass(frozen=True)
class Load:
    connections: int = 100
    depth: int = 1  # Requests in flight on each connection.
    seconds: int = 2
    server_pid: int | None = None


@dataclass(frozen=True)
class Tally:
    requests: float
    seconds: float
    median_ms: float = float("nan")
    send_delay_ms: float = float("nan")
    server_cpu: float | None = None  # Inside the measuring window, if the client watched it.


@dataclass(frozen=True)
class Client:
    command: Callable[[Site, Load], list[str]]
    read: Callable[[str, Load], Tally]


def number(pattern: str, text: str) -> float:
    match = re.search(pattern, text)
    if not match:
        raise RuntimeError(f"unexpected output:\n{text}")
    return float(match[1])


def execute(command: list[str]) -> tuple[str, float]:
    """Returns the standard output and the CPU seconds of the whole process, start-up included."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout and process.stderr
        output, errors = process.stdout.read(), process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{errors or output}")
    return output, usage.ru_utime + usage.ru_stime


floor_client = Client(
    lambda site, load: [
        str(BUILD / "test/bench/floor_client"),
        *map(str, (site.port, load.connections, load.depth, load.seconds)),
    ],
    lambda output, load: Tally(number(r"(\d+) responses", output), load.seconds),
)


def performance(*flags: str) -> Client:
    def command(site: Site, load: Load) -> list[str]:
        shape = [
            "-t1",
            f"-c{load.connections}",
            f"--in_flight={load.depth}",
            f"-d{load.seconds}",
            f"--http2={site.http2}",
        ]
        return [
            str(site.builds.performance / "test/performance"),
            "--json=-",
            f"--ca_cert={site.folder}/ca.pem",
            *shape,
            *([f"--server_pid={load.server_pid}"] if load.server_pid else []),
            *flags,
            site.url(),
        ]

    def read(output: str, _: Load) -> Tally:
        result = json.loads(output)
        seconds, server_cpu = result["seconds"], (result.get("server") or {}).get("cpu_seconds")
        medians = result["latency_ms"]["p50"], (result.get("send_delay_ms") or {}).get("p50") or 0
        return Tally(result["request_rate"] * seconds, seconds, *medians, server_cpu)

    return Client(command, read)


def wrk(script: str = "", *arguments: str, header: str = "", errors_expected: bool = False) -> Client:
    def command(site: Site, load: Load) -> list[str]:
        options = (["-s", str(ROOT / "test/bench" / script)] if script else []) + (
            ["-H", header] if header else []
        )
        return [
            "wrk",
            "-t1",
            f"-c{load.connections}",
            f"-d{load.seconds}",
            "--timeout=30",
            *options,
            site.url(),
            *arguments,
        ]

    def read(output: str, _: Load) -> Tally:
        if "Socket errors" in output or ("Non-2xx" in output and not errors_expected):
            raise RuntimeError(f"wrk met errors:\n{output}")
        requests = number(r"(\d+) requests in", output)
        return Tally(requests, requests / number(r"Requests/sec:\s+([\d.]+)", output))

    return Client(command, read)


h2load = Client(
    lambda site, load: [
        "h2load",
        *([] if site.http2 else ["--h1"]),
        f"-c{load.connections}",
        f"-m{load.depth}",
        f"-D{load.seconds}",
        site.url(),
    ],
    lambda output, load: Tally(number(r"(\d+) succeeded, 0 failed, 0 errored", output), load.seconds),
)
