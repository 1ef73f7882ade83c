"""A gRPC server and a gRPC client on grpcio, which share no code with ours.

peer.py PROTOSET serve [VERSION]   serves library.proto, with that version of reflection, and prints its port
peer.py PROTOSET call ADDRESS [CA] makes the calls that standard input lists, and prints their outcomes
"""

import base64
import itertools
import json
import queue
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

# These have no type annotations.
grpc: Any = import_module("grpc")
descriptor_pb2: Any = import_module("google.protobuf.descriptor_pb2")
json_format: Any = import_module("google.protobuf.json_format")
message_factory: Any = import_module("google.protobuf.message_factory")

FILES = descriptor_pb2.FileDescriptorSet.FromString(Path(sys.argv[1]).read_bytes()).file
TYPES = message_factory.GetMessages(FILES)


def book(title: str, pages: int) -> bytes:
    """With its fields out of order, as no other library would write it."""
    parts = [{"added": {"seconds": 60}}, {"notes": {"by": "<b>é"}}, {"page_count": pages}, {"title": title}]
    return b"".join(TYPES["shelf.Book"](**part).SerializeToString() for part in parts)


FINDS = itertools.count(1)


def find(query: Any, context: Any) -> bytes:
    if query.title == "lost":
        context.abort(grpc.StatusCode.NOT_FOUND, "100% lost: é")
    if query.title == "garbled":
        return b"\x0a\x7fshort"
    if query.title == "every fourth is wrong" and next(FINDS) % 4 == 0:
        return book("another", 7)
    return book(query.title, 7)


def list_books(query: Any, context: Any) -> Iterator[bytes]:
    for number in range(1, query.limit + 1):
        yield book(query.title, number)
    if query.title == "lost":
        context.abort(grpc.StatusCode.DATA_LOSS, "the shelf fell")


def give_back(query: Any, _: Any) -> bytes:
    """Encloses a card of its own if the query has none."""
    if not query.HasField("enclosed"):
        query.enclosed.Pack(TYPES["card.Card"](reader="bo"))
    return bytes(query.SerializeToString())


def reflect(questions: Iterator[Any], _: Any) -> Iterator[bytes]:
    """Sends no file's imports with it, and lacks the well-known files."""
    own = {file.name: file.SerializeToString() for file in FILES if not file.name.startswith("google/")}
    homes = {"library.Library": "library.proto", "card.Card": "card.proto"}
    for question in questions:
        name = homes.get(question.symbol, question.file_name)
        answer: dict[str, Any] = {"files": {"files": [own[name]]}} if name in own else {"error": {"code": 5}}
        if question.HasField("list"):
            answer = {"services": {"services": [{"name": "library.Library"}]}}
        yield TYPES["standard.Answer"](**answer).SerializeToString()


def serve(reflection: str = "") -> None:
    read_query = TYPES["library.Query"].FromString
    services = {
        "library.Library": {
            "Find": grpc.unary_unary_rpc_method_handler(find, read_query),
            "Return": grpc.unary_unary_rpc_method_handler(give_back, read_query),
            "List": grpc.unary_stream_rpc_method_handler(list_books, read_query),
        }
    }
    if reflection:
        handler = grpc.stream_stream_rpc_method_handler(reflect, TYPES["standard.Question"].FromString)
        services[f"grpc.reflection.{reflection}.ServerReflection"] = {"ServerReflectionInfo": handler}
    handlers = [grpc.method_handlers_generic_handler(*service) for service in services.items()]
    server = grpc.server(ThreadPoolExecutor(4), handlers, compression=grpc.Compression.Gzip)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


def shown(reply: Any) -> Any:
    """A descriptor is shown by whether it declares what protoc's of the same package does."""
    result = json_format.MessageToDict(reply)
    for index, text in enumerate(result.get("files", {}).get("files", [])):
        got = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(text))
        same = [
            (file.message_type, file.service, file.syntax) == (got.message_type, got.service, got.syntax)
            for file in FILES
            if file.package == got.package
        ]
        result["files"]["files"][index] = got.name + (" differs" if False in same else "")
    return result


def make_call(channel: Any, call: dict[str, Any]) -> dict[str, Any]:
    """Sends each message only when the one before has been answered, as on a two-way stream."""
    request_type, reply_type = (TYPES[name] for name in call["types"])
    waiting = [json_format.ParseDict(one, request_type()).SerializeToString() for one in call["send"]]
    outbox: queue.Queue[bytes | None] = queue.Queue()

    def send_next() -> None:
        outbox.put(waiting.pop(0) if waiting else None)
        if not waiting:
            outbox.put(None)

    send_next()
    stream = channel.stream_stream(call["path"], response_deserializer=reply_type.FromString)(
        iter(outbox.get, None),
        timeout=call.get("timeout", 60),
        metadata=list(call.get("metadata", {}).items()),
        compression=grpc.Compression.Gzip if call.get("gzip") else None,
    )
    replies = []
    try:
        for reply in stream:
            replies.append(shown(reply))
            print("reply", file=sys.stderr, flush=True)
            send_next()
    except grpc.RpcError:
        outbox.put(None)
    return {"replies": replies, "code": stream.code().name, "details": stream.details()}


def call_all(address: str, ca: str = "") -> None:
    options = [("grpc.enable_http_proxy", 0)]
    if ca:
        channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(Path(ca).read_bytes()), options)
    else:
        channel = grpc.insecure_channel(address, options)
    with channel:
        print(json.dumps([make_call(channel, call) for call in json.load(sys.stdin)]))


if __name__ == "__main__":
    if sys.argv[2] == "serve":
        serve(*sys.argv[3:])
    else:
        call_all(*sys.argv[3:])
