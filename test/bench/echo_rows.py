"""Mbps of checked echoes, beside two programs that only move and encrypt the bytes."""

from clients import Client, Load, floor_client, performance
from rows import Basis, Entry, Row
from servers import BUILD, Site, hello

FLOOR = str(BUILD / "test/bench/floor_echo")
SIZES = {"16 KiB": 16 << 10, "64 KiB": 64 << 10, "1 MiB": 1 << 20}


def echo_row(label: str, size: int, tls: bool) -> Row:
    def serve(site: Site) -> list[str]:
        keys = [f"{site.folder}/server.pem", f"{site.folder}/server.key"] if tls else []
        return [FLOOR, "serve", str(site.port), str(size), *keys]

    def send(site: Site, load: Load) -> list[str]:
        return [FLOOR, "load", *map(str, (site.port, size, load.connections, load.seconds))] + ["tls"] * tls

    return Row(
        f"both, checked echoes of {label}{' over TLS' * tls}",
        Basis.WALL,
        Entry("ours", hello(), performance(f"--payload_size={size}")),
        [Entry("floor", serve, Client(send, floor_client.read), 0.9)],
        Load(16),
        tls=tls,
        measures_both=True,
        payload=size,
    )


def echo_rows() -> list[Row]:
    return [echo_row(label, size, tls) for tls in (False, True) for label, size in SIZES.items()]
