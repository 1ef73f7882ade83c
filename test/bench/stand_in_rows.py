"""hello as a stand-in for another service: httpbin's /get, and stubs."""

import json
from dataclasses import replace

from clients import Client, performance
from rows import GET, Basis, Entry, Row
from servers import Server, Site, hello, nginx

STUBBED_PATH = "/api/users/0000"  # The oldest stub, which a search in order would find last.


def get(path: str, text: str) -> Client:
    client = performance(f"--expect_body_contains={text}")
    return replace(client, command=lambda site, load: [*client.command(site, load)[:-1], site.url(path)])


def hello_with_stubs(count: int) -> Server:
    def command(site: Site) -> list[str]:
        mappings = [
            {
                "request": {"method": "GET", "urlPath": f"/api/users/{number:04}"},
                "response": {"jsonBody": {"id": number, "name": "Ada", "roles": ["admin", "author"]}},
            }
            for number in range(count)
        ]
        file = site.folder / f"stubs-{count}.json"
        file.write_text(json.dumps({"mappings": mappings}))
        return hello(f"--stubs={file}")(site)

    return command


def stand_in_rows() -> list[Row]:
    fixed_reply = Entry("nginx", nginx, GET, 1)
    one_stub = Entry("one stub", hello_with_stubs(1), get(STUBBED_PATH, "Ada"))
    many_stubs = replace(one_stub, label="1,000 stubs", server=hello_with_stubs(1000))
    reflected = Entry("hello", hello(), get("/get", "origin"))
    return [
        Row("stand-in, httpbin's /get", Basis.SERVER_CPU, reflected, [fixed_reply]),
        Row("stand-in, a JSON stub", Basis.SERVER_CPU, one_stub, [fixed_reply]),
        Row("stand-in, 1,000 stubs", Basis.SERVER_CPU, many_stubs, [replace(one_stub, target=0.9)]),
    ]
