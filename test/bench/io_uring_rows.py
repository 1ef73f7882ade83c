"""What io_uring gains each program, beside the same program with io_uring forbidden."""

from dataclasses import replace

from clients import floor_client
from rows import GET, Basis, Entry, Row
from servers import BUILD, hello

FORBID = str(BUILD / "test/tools/without_io_uring")
WORTH_KEEPING = 1.04


def io_uring_rows() -> list[Row]:
    server = Entry("hello", hello(), floor_client)
    plain_server = Entry("without", lambda site: [FORBID, *hello()(site)], floor_client, WORTH_KEEPING)
    client = Entry("performance", hello(), GET)
    forbidden = replace(GET, command=lambda site, load: [FORBID, *GET.command(site, load)])
    plain_client = Entry("without", hello(), forbidden, WORTH_KEEPING)
    return [
        Row("hello, io_uring", Basis.SERVER_CPU, server, [plain_server]),
        Row("performance, io_uring", Basis.CLIENT_CPU, client, [plain_client]),
    ]
