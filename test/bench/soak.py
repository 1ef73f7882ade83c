"""Holds 15,000 connections, then loads hello for ten minutes with faults, watching both programs' memory."""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from servers import BUILD, Metrics, Site, free_port, hello, make_certificates, resident_bytes, running

MIB = 1 << 20
FAULTS = "corrupt:0.001,truncate:0.001,stale:0.001,warning:0.001,overload:0.001,reset:0.001,stall:0.0002"

# A result keeps a histogram for each second, and the C library's heap settles slowly.
MOST_GROWTH = 4 * MIB


@dataclass(frozen=True)
class Trial:
    name: str
    flags: list[str]
    faults: str = ""
    tls: bool = False


@dataclass
class Running:
    trial: Trial
    site: Site
    server_pid: int
    generator: subprocess.Popen[bytes]
    result: Path
    memory: list[tuple[int, int]]  # Of the server and the generator, each second.


def passes(run: Running) -> bool:
    result = json.loads(run.result.read_text())
    requests, injected = result["requests"], Metrics(run.site).total("hello_faults_total")
    unexplained = requests["failed"] + requests["unfinished"] + requests["unsent"] - injected
    print(
        f"{run.trial.name}: {requests['valid']:,} valid, {requests['failed']:,} failed, "
        f"{injected:,} faults injected, {unexplained} unexplained"
    )
    if unexplained != 0:
        print(f"    {requests['unsent']:,} unsent, {requests['unfinished']:,} unfinished")
        for warning in result["warnings"]:
            print(f"    {warning['message']}")
    flat = True
    for column, program in enumerate(("hello", "performance")):
        early, late = (run.memory[int(len(run.memory) * share)][column] for share in (0.2, 0.9))
        print(
            f"    {program}: {early / MIB:.1f} MiB a fifth of the way in, {late / MIB:.1f} MiB near the end"
        )
        flat = flat and late - early <= MOST_GROWTH
    return flat and unexplained == 0 and requests["valid"] > 0 and result["connections"]["never_served"] == 0


def soak(trials: list[Trial], folder: Path, seconds: int) -> bool:
    """Runs the trials side by side, each with a server of its own."""
    with contextlib.ExitStack() as stack:
        runs = []
        for trial in trials:
            site = Site(folder, free_port(), trial.tls)
            faults = [f"--fault={trial.faults}"] if trial.faults else []
            pid = stack.enter_context(running(hello(*faults, "--num_threads=2")(site), site.port))
            result = folder / f"{site.port}.json"
            command = [
                str(BUILD / "test/performance"),
                site.url(),
                f"--ca_cert={folder}/ca.pem",
                "--payload_size=2000",
                f"-d{seconds}",
                f"--json={result}",
                "--minloglevel=1",
                *trial.flags,
            ]
            generator = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            stack.callback(generator.kill)
            runs.append(Running(trial, site, pid, generator, result, []))
        while all(run.generator.poll() is None for run in runs):
            for run in runs:
                run.memory.append((resident_bytes(run.server_pid), resident_bytes(run.generator.pid)))
            time.sleep(1)
        return all([run.generator.wait() in (0, 1) and passes(run) for run in runs])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="of the long part; default: 600")
    options = parser.parse_args()
    paced = ["-c200", "-t2", "--rate=2000", "--timeout=10s"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_certificates(folder)
        crowd = soak([Trial("15,000 connections", ["-c15000", "--rate=15000"])], folder, 20)
        long = [
            Trial("HTTP/1.1", paced, FAULTS),
            Trial("HTTP/2 over TLS", [*paced, "--http2", "--in_flight=4"], FAULTS, tls=True),
        ]
        sys.exit(0 if soak(long, folder, options.seconds) and crowd else "the soak failed")


if __name__ == "__main__":
    main()
