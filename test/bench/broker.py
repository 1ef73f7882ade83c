"""A Kafka broker of one node on loopback."""

import contextlib
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from servers import ROOT, await_port, free_port


@contextlib.contextmanager
def kafka_broker(folder: Path, port: int = 0) -> Iterator[str]:
    """Yields its address."""
    jars = subprocess.run(
        [ROOT / ".dev/fetch-kafka.sh"], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()
    port, controller = port or free_port(), free_port()
    properties = folder / "broker.properties"
    properties.write_text(
        "process.roles=broker,controller\nnode.id=1\ncontroller.listener.names=CONTROLLER\n"
        f"controller.quorum.voters=1@127.0.0.1:{controller}\nlog.dirs={folder}/kafka\n"
        f"listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}\n"
    )
    java = ["java", "-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=off", "-cp", f"{jars}/*"]
    formatting = ["kafka.tools.StorageTool", "format", "-t", "aGVsbG8tYmVuY2gtYnJrcg", "-c", str(properties)]
    subprocess.run([*java, *formatting], check=True, stdout=subprocess.DEVNULL)
    with subprocess.Popen([*java, "kafka.Kafka", str(properties)]) as process:
        try:
            await_port(port, process, seconds=60)
            time.sleep(2)  # It listens before it serves.
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()
