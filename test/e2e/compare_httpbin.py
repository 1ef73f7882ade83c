"""Sends the same requests to httpbin and to hello, with curl, and prints each difference between the replies.

Usage: compare_httpbin.py URL_OF_HELLO [CERTIFICATE KEY AUTHORITY]. It starts httpbin itself, and exits 1 on a
difference. With the three files both are asked over TLS, and hello over HTTP/2.
"""

import contextlib
import gzip
import json
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from shlex import split
from typing import Any

# A target, then curl's options. After a leading ~ the body's words are our own, and only its presence counts.
CASES = r"""
/get
/get?a=1&b=x+y%20z&a=2&empty=&bare&&q=%22%5C%0A&status=active&lag=none
/get?show_env=1 -H 'X-Forwarded-For: 192.0.2.1' -H 'Via: 1.1 a' -H 'X-Forwarded-Proto: https'
/get -H 'X-Forwarded-For: 192.0.2.1, 192.0.2.2' -H 'X-Request-Id: 7' -H 'X-Forwarded-Ssl: on'
/get -H 'x-b3-traceID: a"b\c' -H 'Twice: 1' -H 'twice: 2' -H 'Origin: http://localhost:3000' -H 'X-Name: Zoë'
/get --head
/get -X OPTIONS -H 'Origin: http://localhost:3000' -H 'Access-Control-Request-Headers: x-a, x-b'
~/get -X POST
~/post
/post -d 'a=1&b=%C3%A9+%ff&a=2&c&d=100%'
/post -H 'Content-Type: application/json' -d '{"a": [1, 2.5, null, "é\n"], "big": 123456789012345678901234}'
/post -H 'Content-Type: text/plain' -d ' [1] '
/post -H 'Content-Type: application/json' -d '{"broken": '
/post -H 'Content-Type: image/png' --data-binary @binary
/post -H 'Content-Type: application/json' --data-binary @large
/post -H 'Content-Type: multipart/form-data; boundary="b"' --data-binary @parts
/post -X POST
/put -X PUT -d x=1
/patch -X PATCH -H 'Content-Type: text/plain' -d text
/delete?id=3 -X DELETE
/anything
/anything/a/b?c=d -X PUT -d x=1
/anything -X TRACE
/headers -H 'Cookie: a=1; b=2'
/ip
/ip -H 'X-Forwarded-For: 192.0.2.1'
/user-agent -A 'probe/1.0'
/uuid
/status/200
/status/204
/status/301
/status/302 -X POST
/status/303
/status/304
/status/305
/status/307
/status/308
/status/401
/status/404 -X DELETE
/status/406
/status/407
/status/599
/status/201:0,503:2,500:0
~/status/teapot
~/status/200,x
~/status/200/1
/delay/0.01?a=1
/redirect/1
/redirect/3
/redirect/3?absolute=true
/redirect/1?absolute=TRUE
/redirect/5 -L
~/redirect/x
/relative-redirect/1
/relative-redirect/2
/absolute-redirect/1
/absolute-redirect/2
/redirect-to?url=http%3A%2F%2Fapp.test%2Fa%2520b%3Fc
/redirect-to?URL=/get&status_code=307 -X POST
/redirect-to?url=/get&status_code=200
/redirect-to?url=/post&status_code=308 -L -d a=1
/response-headers
/response-headers?X-A=1&X-B=two+words&X-A=2
/response-headers?Content-Type=text/plain -X POST
/cookies
/cookies -b 'b=2; a="x y\073z"; __utma=1; b=3; c='
/cookies?show_env -b '__utma=1'
/cookies/set?a=1&b=x+y;z&a=2&c=%C3%A9%22
/cookies/set/name/some%20value
/cookies/set?a=1&b=x+y;z -L -b none
/cookies/delete?a&b
/basic-auth/ann/pw
/basic-auth/ann/pw -u ann:pw
/basic-auth/ann/p%3Aw -u ann:p:w
/basic-auth/ann/pw -u ann:other
/hidden-basic-auth/ann/pw
/hidden-basic-auth/ann/pw -u ann:pw
/bearer
/bearer -H 'Authorization: Bearer t0ken'
/digest-auth/auth/ann/pw
/digest-auth/other/ann/pw/SHA-512/2
/digest-auth/auth/ann/pw --digest -u ann:pw
/digest-auth/auth-int/ann/pw --digest -u ann:pw
/digest-auth/auth/ann/pw/SHA-256 --digest -u ann:pw
/digest-auth/auth/ann/pw/MD5/3 --digest -u ann:pw -b none
/digest-auth/auth/u/p -bstale_after=0 -H 'Authorization: Digest username=u,realm=r,nonce=n,uri=u,response=r'
/digest-auth/auth/ann/pw --digest -u ann:other
/digest-auth/auth/ann/pw?require-cookie=1 --digest -u ann:pw -b fake=other
/gzip
/deflate --compressed
/brotli --compressed
/stream/0
/stream/12?a=1
/stream/101
/stream-bytes/25000?chunk_size=7000
/stream-bytes/200000
/drip?duration=0.03&numbytes=3&delay=0.01&code=202
/drip?duration=0
~/drip?numbytes=0
/range/30
/range/30 -r 24-27
/range/30 -r 25-
/range/30 -r -4
/range/30 -r 5-30
/range/30 -r 7-3
/range/100?duration=0.03&chunk_size=30 -r 10-89
~/range/102401
/cache
/cache -H 'If-None-Match: x'
/cache -H 'If-Modified-Since: Sat, 01 Jan 2000 00:00:00 GMT'
/cache/60
/etag/abc
/etag/abc -H 'If-None-Match: "x", W/"abc"'
/etag/abc -H 'If-None-Match: *'
/etag/abc -H 'If-None-Match: "x"'
/etag/abc -H 'If-Match: "abc"'
/etag/abc -H 'If-Match: "x"'
/base64/PGI-w6k_Pz8=
~/html
~/xml
/robots.txt
~/deny
~/encoding/utf8
~/forms/post
/links/3
/links/3/1
/links/999/0
"""

PARTS = (
    b'preamble\r\n--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--bb\r\n'
    b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n\r\n'
    b'--b\r\ncontent-disposition: form-data; name="f"; filename="x;y.txt"\r\n\r\nline\r\n\r\n'
    b'--b\r\nContent-Disposition: form-data; filename="y"; name="g"\r\n'
    b"Content-Type: image/png\r\n\r\n\xff\0\r\n"
    b"--b--\r\n"
)
FILES = {"binary": bytes(range(256)), "large": json.dumps(list(range(20_000))).encode(), "parts": PARTS}

# These depend on the server or the protocol, or are hello's guards against reflected pages.
UNCOMPARED = {
    "connection",
    "content-length",
    "content-security-policy",
    "date",
    "server",
    "transfer-encoding",
}
UNCOMPARED |= {"x-content-type-options", "proxy-authenticate"}  # gunicorn removes the second.

# What differs on every request.
VARYING = {
    r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}": "UUID",
    r"\b[0-9a-f]{32,}\b": "HEX",
    r"\w{3}, \d\d \w{3} 2\d{3} [\d:]{8} GMT": "DATE",
    r'Digest realm="[^"]+"': "Digest realm",
}


@contextlib.contextmanager
def running_httpbin(tls: list[str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", f"--bind=fd://{listener.fileno()}", "--log-level=error"]
        command += [f"--certfile={tls[0]}", f"--keyfile={tls[1]}"] if tls else []
        with subprocess.Popen([*command, "httpbin:app"], pass_fds=[listener.fileno()]) as server:
            try:
                yield f"{'https' if tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.terminate()


def masked(text: str, url: str) -> str:
    for pattern, mask in VARYING.items():
        text = re.sub(pattern, mask, text)
    return text.replace(url.split("/")[2], "HOST")


def describe(case: str, url: str, head: str, body: bytes) -> dict[str, Any]:
    """The parts of the last reply that must agree."""
    status, *lines = head.strip().split("\n\n")[-1].split("\n")
    reply: dict[str, Any] = {"status": int(status.split()[1])}
    for line in lines:
        name, value = line.split(":", 1)
        if name.lower() not in UNCOMPARED:
            items = (
                sorted(value.strip().split(", ")) if name.lower() == "allow" else [masked(value.strip(), url)]
            )
            reply.setdefault(name.lower(), []).extend(items)
    is_json = reply.get("content-type", [""])[0] == "application/json"
    if case == "/gzip":
        body = gzip.decompress(body)
    if case.startswith(("/drip", "/range")):
        reply["has a length"] = "content-length" in head.lower()
    reply.get("set-cookie", []).sort()
    if reply.get("access-control-allow-origin") == ["*"]:
        reply.pop("access-control-allow-credentials", None)  # A browser refuses the two together.
    if reply["status"] == 204:
        reply.pop("content-type", None)
    if case.startswith("/base64") or (case.startswith("~") and reply["status"] >= 400):
        del reply["content-type"]  # hello shows text from the request as plain text, never as a page.
    if case.startswith("~"):
        reply["body"] = bool(body)
    elif case.startswith("/stream-bytes"):
        reply["body"] = len(body)
    elif is_json and "--head" not in case:
        reply["body"] = [json.loads(line) for line in masked(body.decode(), url).splitlines()]
    elif "location" not in reply and "--head" not in case:
        reply["body"] = body
    return reply


def ask(case: str, url: str, options: list[str], folder: Path) -> dict[str, Any]:
    target, *own = split(case.lstrip("~"))
    command = ["curl", "-qsSg", "--noproxy", "*", "-m30", "-Dhead", *options, *own, url + target]
    body = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    return describe(case, url, (folder / "head").read_text("latin-1"), body)


def main() -> int:
    cases = CASES.strip().splitlines()
    differences = 0
    tls = sys.argv[2:]
    options = ["--http2", "--cacert", tls[2]] if tls else []
    with running_httpbin(tls) as httpbin, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in FILES.items():
            (folder / file).write_bytes(content)
        for case in cases:
            theirs = ask(case, httpbin, options, folder)
            ours = ask(case, sys.argv[1], options, folder)
            for part in sorted(theirs.keys() | ours.keys()):
                if theirs.get(part) != ours.get(part):
                    differences += 1
                    print(f"{case}: {part}\n  httpbin {theirs.get(part)!r:.600}")
                    print(f"  hello   {ours.get(part)!r:.600}")
    print(f"{len(cases)} requests, {differences} differences")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
