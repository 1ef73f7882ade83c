"""Python's websockets as a peer of our programs.

websocket_peer.py client URL [CA_FILE]    checks hello's /ws, and fails with a traceback
websocket_peer.py server [CERT KEY]       prints its port, then a line for each connection that ends
"""

import asyncio
import importlib
import os
import ssl
import sys
from typing import Any

# By name, since the type checker runs where Debian's Python packages are not visible.
websockets = importlib.import_module("websockets")


async def check_echo(url: str, context: ssl.SSLContext | None) -> None:
    async with websockets.connect(url, ssl=context, subprotocols=["chat", "other"], max_size=None) as peer:
        assert peer.subprotocol == "chat"
        for message in ["", "grüß 😀", b"", *(os.urandom(size) for size in (125, 126, 65535, 65536, 2**21))]:
            await peer.send(message)
            assert await peer.recv() == message
        await peer.send(["in ", "three ", "fragments"])
        assert await peer.recv() == "in three fragments"
        await (await peer.ping(b"anyone?"))
        await peer.close(4001, "done")
    assert peer.close_code == 4001


async def serve_connection(peer: Any) -> None:
    """The path says how to behave."""
    kinds = set()
    try:
        if peer.path in ("/greets", "/pushes", "/upper"):
            await peer.send("welcome")
        async for message in peer:
            kinds.add(type(message).__name__)
            if peer.path == "/pushes":
                await peer.send('{"type": "tick"}')
            if peer.path == "/fragments":
                await (await peer.ping())
                await peer.send([message[:1], message[1:]])
            else:
                await peer.send(message.upper() if peer.path == "/upper" else message)
            if peer.path == "/repeats":
                await asyncio.sleep(0.05)
                await peer.send(message)
            if peer.path == "/breaks":
                await asyncio.sleep(0.05)
                peer.transport.write(b"\x83\x00")  # A reserved opcode.
    except websockets.ConnectionClosed:
        pass
    await peer.wait_closed()
    print("closed", peer.close_code, peer.subprotocol, *sorted(kinds), flush=True)


async def serve(context: ssl.SSLContext | None) -> None:
    options = {"ssl": context, "subprotocols": ["chat"], "max_size": None}
    async with websockets.serve(serve_connection, "127.0.0.1", 0, **options) as server:
        print(server.sockets[0].getsockname()[1], flush=True)
        await asyncio.sleep(240)


def main(role: str, *arguments: str) -> None:
    context = None
    if role == "client":
        if len(arguments) > 1:
            context = ssl.create_default_context(cafile=arguments[1])
        asyncio.run(check_echo(arguments[0], context))
        return
    if arguments:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(arguments[0], arguments[1])
    asyncio.run(serve(context))


if __name__ == "__main__":
    main(*sys.argv[1:])
