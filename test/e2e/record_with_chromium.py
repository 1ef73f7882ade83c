"""Serves a small shop, and has Chromium's own developer tools record a visit to it.

Usage: record_with_chromium.py CHROMIUM FOLDER SECONDS

It writes visit.har, and the "Copy as cURL" of each request in bash.txt and cmd.txt, to FOLDER. It then prints
the shop's URL and serves for SECONDS more, so that a test can replay them. GET /log gives the requests since
the last one.
"""

import asyncio
import json
import secrets
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from websockets.client import connect  # type: ignore[import-not-found]

PASSWORD = "correct horse&battery"

# The page logs in, pauses, orders, uploads, and asks for a missing page. Its image is on another origin.
PAGE = """<!doctype html><link rel=icon href="data:,"><link rel=stylesheet href=/style.css>
<img src="http://localhost:%d/pixel.gif"><input name="csrf" value="%s">
<script>onload = async () => {
  const typed = '%s';
  const form = new URLSearchParams({csrf: document.querySelector('input').value, password: typed});
  const {token} = await (await fetch('/login', {method: 'POST', body: form})).json();
  await new Promise(done => setTimeout(done, 400));
  const headers = {Authorization: 'Bearer ' + token};
  const body = JSON.stringify({note: 'it\\'s 100%% "a" ${x} ^ \\\\ !', place: 'caf\\u00e9 \\ud83d\\ude00'});
  const jsonHeaders = {...headers, 'Content-Type': 'application/json'};
  await (await fetch('/orders?tags[]=a b', {method: 'PUT', headers: jsonHeaders, body})).text();
  const upload = new FormData();
  upload.append('title', 'two words');
  await (await fetch('/upload', {method: 'POST', headers, body: upload})).text();
  await (await fetch('/missing')).text();
}</script>"""

# Runs in the developer tools, and calls what their menus do.
EXPORT = """(async () => {
  const modules = ['models/logs/logs', 'models/har/har', 'core/sdk/sdk', 'panels/network/network'];
  const [Logs, HAR, SDK, Network] = await Promise.all(modules.map(name => import(`./${name}.js`)));
  const until = async holds => { while (!holds()) await new Promise(done => setTimeout(done, 50)); };
  const target = () => SDK.TargetManager.TargetManager.instance().primaryPageTarget();
  await until(() => { try { return target(); } catch { return false; } });
  const log = Logs.NetworkLog.NetworkLog.instance();
  await target().pageAgent().invoke_navigate({url: '%s'});
  await until(() => log.requests().some(request => request.url().endsWith('/missing') && request.finished));
  const requests = log.requests().filter(request => request.url().startsWith('http'));
  let har = '';
  const progress = {setTitle() {}, setTotalWork() {}, setWorked() {}, incrementWorked() {},
    isCanceled: () => false};
  const file = {write: async text => { har += text; }};
  await HAR.Writer.Writer.write(file, requests, {sanitize: false}, progress);
  const copy = async shell => (await Promise.all(
    requests.map(request => Network.NetworkLogView.NetworkLogView.generateCurlCommand(request, shell))));
  return {'visit.har': har, 'bash.txt': (await copy('unix')).join(' ;\\n'),
    'cmd.txt': (await copy('win')).join(' &\\r\\n')};
})()"""


class Shop(BaseHTTPRequestHandler):
    """Each visit has its own cookie, form token and API token, so a replay must capture its own."""

    protocol_version = "HTTP/1.1"
    log: list[list[str]] = []  # noqa: RUF012
    port = 0

    def log_message(self, *_: object) -> None:
        pass

    def answer(self, status: int, body: str = "", kind: str = "text/plain", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content_Type": kind, "Content_Length": str(len(body)), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", "0"))).decode()
        if self.path == "/log":
            self.answer(200, json.dumps(Shop.log))
            Shop.log = []
            return
        Shop.log.append([self.command, self.path, body])
        visit = self.headers.get("Cookie", "").removeprefix("visit=cookie-")
        if self.path == "/":
            self.answer(302, Location="/shop", Set_Cookie=f"visit=cookie-{secrets.token_hex(8)}")
        elif self.path == "/shop":
            self.answer(200, PAGE % (Shop.port, f"guard-{visit}", PASSWORD), "text/html")
        elif self.path == "/login":
            known = visit and parse_qs(body) == {"csrf": [f"guard-{visit}"], "password": [PASSWORD]}
            self.answer(200 if known else 403, json.dumps({"token": f"api-{visit}"}), "application/json")
        elif self.path.startswith(("/orders", "/upload")):
            self.answer(201 if self.headers.get("Authorization") == f"Bearer api-{visit}" else 401, "ok")
        else:
            self.answer(
                404 if self.path == "/missing" else 200,
                "x",
                "text/css" if "css" in self.path else "text/plain",
            )

    do_GET = do_POST = do_PUT = serve  # noqa: N815


async def record(profile: Path, url: str) -> dict[str, str]:
    address_file = profile / "DevToolsActivePort"
    while not address_file.exists() or "/devtools/" not in address_file.read_text():
        await asyncio.sleep(0.05)
    port, path = address_file.read_text().split()
    async with connect(
        f"ws://127.0.0.1:{port}{path}", max_size=None, ping_interval=None, open_timeout=None
    ) as browser:

        async def call(method: str, session: str | None = None, **params: object) -> dict[str, Any]:
            request = {"id": 1, "method": method, "params": params} | (
                {"sessionId": session} if session else {}
            )
            await browser.send(json.dumps(request))
            while "id" not in (reply := json.loads(await browser.recv())):
                pass
            return dict(reply.get("result", reply))

        page = (await call("Target.createTarget", url="about:blank"))["targetId"]
        tools_url = f"devtools://devtools/bundled/inspector.html?ws=127.0.0.1:{port}/devtools/page/{page}"
        tools = (await call("Target.createTarget", url="about:blank"))["targetId"]
        session = (await call("Target.attachToTarget", targetId=tools, flatten=True))["sessionId"]
        await call("Page.navigate", session, url=tools_url)
        reply = await call(
            "Runtime.evaluate", session, expression=EXPORT % url, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in reply or "error" in reply:
            sys.exit(json.dumps(reply))
        await call("Browser.close")
        return dict(reply["result"]["value"])


def main() -> None:
    chromium, folder = sys.argv[1], Path(sys.argv[2])
    server = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    Shop.port = server.server_port
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{Shop.port}/"
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-component-update",
        "--password-store=basic",
        "--disable-background-networking",
        "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--remote-debugging-port=0",
        "--remote-allow-origins=devtools://devtools",
        f"--user-data-dir={folder / 'profile'}",
    ]
    with subprocess.Popen([chromium, *flags], stderr=subprocess.DEVNULL) as browser:
        try:
            files = asyncio.run(asyncio.wait_for(record(folder / "profile", url), 150))
        finally:
            browser.terminate()
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    print(url, flush=True)
    time.sleep(float(sys.argv[3]))


if __name__ == "__main__":
    main()
