"""The servers that benchmarks start, each on a free loopback port."""

import contextlib
import http.client
import os
import re
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HELLO_BUILD", ROOT / "build"))
CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Builds:
    """The build folder that each of our programs is taken from."""

    hello: Path = BUILD
    performance: Path = BUILD


@dataclass(frozen=True)
class Site:
    """Where and how a server listens, and which builds serve and load it."""

    folder: Path  # Holds the certificates, and scratch files.
    port: int
    tls: bool = False
    http2: bool = False
    builds: Builds = Builds()

    def url(self, path: str = "/") -> str:
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}{path}"


Server = Callable[[Site], list[str]]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def make_certificates(folder: Path) -> None:
    subprocess.run([ROOT / "certs/make-certs", f"--out={folder}"], check=True, stdout=subprocess.DEVNULL)


def pinned(cores: Sequence[int], command: list[str]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores)), *command]


def hello(*flags: str) -> Server:
    def command(site: Site) -> list[str]:
        tls = (
            [f"--tls_cert={site.folder}/server.pem", f"--tls_key={site.folder}/server.key"]
            if site.tls
            else []
        )
        fixed = [f"--port={site.port}", "--num_threads=1", "--minloglevel=2", "--sink=discard"]
        return [
            str(site.builds.hello / "hello/hello"),
            *fixed,
            *tls,
            *(flag.format(folder=site.folder) for flag in flags),
        ]

    return command


def floor_server(site: Site) -> list[str]:
    return [str(BUILD / "test/bench/floor_server"), str(site.port)]


def nginx(site: Site) -> list[str]:
    """One process with no log, no limit on reuse, and hello's greeting, TLS version and cipher."""
    temporary = " ".join(
        f"{kind}_temp_path {site.folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    configuration = site.folder / "nginx.conf"
    configuration.write_text(f"""
        daemon off; master_process off; pid {site.folder}/nginx.pid;
        events {{ worker_connections 16000; }}
        http {{
          {temporary}
          access_log off; server_tokens off; keepalive_requests 1000000000; default_type text/plain;
          ssl_protocols TLSv1.3; ssl_prefer_server_ciphers on;
          ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384;
          ssl_certificate {site.folder}/server.pem; ssl_certificate_key {site.folder}/server.key;
          server {{
            listen 127.0.0.1:{site.port} backlog=65535
              {"ssl" if site.tls else ""} {"http2" if site.http2 else ""};
            location = / {{ return 200 "Hello, world!\\n"; }}
            location = /relay-notification {{ return 204; }}
          }}
        }}""")
    return ["nginx", "-e", "stderr", "-c", str(configuration)]


def await_port(port: int, process: subprocess.Popen[bytes], seconds: float = 10) -> None:
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.01)
    raise RuntimeError(f"{process.args!r} did not start")


@contextlib.contextmanager
def running(command: list[str], port: int) -> Iterator[int]:
    """Yields the process id once the port answers."""
    with subprocess.Popen(command) as process:
        try:
            await_port(port, process)
            yield process.pid
        finally:
            process.kill()


class Metrics:
    """hello's /metrics, over one connection."""

    def __init__(self, site: Site) -> None:
        context = ssl.create_default_context(cafile=site.folder / "ca.pem")
        secure = http.client.HTTPSConnection("127.0.0.1", site.port, context=context)
        self.connection = secure if site.tls else http.client.HTTPConnection("127.0.0.1", site.port)

    def page(self) -> str:
        self.connection.request("GET", "/metrics")
        return self.connection.getresponse().read().decode()

    def total(self, name: str) -> int:
        return sum(map(int, re.findall(rf"^{name}(?:{{.*}})? (\d+)$", self.page(), re.MULTILINE)))


def cpu_seconds(pid: int) -> float:
    # What clock_getcpuclockid(3) answers on Linux. /proc counts only in ticks.
    return time.clock_gettime(~pid << 3 | 2)


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
