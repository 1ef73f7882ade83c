"""What a unary gRPC call costs each program, beside our small HTTP/2 request."""

from clients import performance
from rows import GET, PIPELINED, Basis, Entry, Row
from servers import hello

TARGET = 0.85


def grpc_rows() -> list[Row]:
    call = performance(
        "--call=hello.Echo/Echo", '--body={"text": "Hello, world!"}', "--expect_body_contains=Hello, world!"
    )
    ours = Entry("gRPC", hello(), call)
    peers = [Entry("small HTTP/2 GET", hello(), GET, TARGET)]
    return [
        Row(f"{program}, unary gRPC, 16 streams", basis, ours, peers, PIPELINED, http2=True)
        for program, basis in (("hello", Basis.SERVER_CPU), ("performance", Basis.CLIENT_CPU))
    ]
