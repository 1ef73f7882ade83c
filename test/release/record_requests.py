"""Runs a load command against a server that echoes, and prints the requests that arrived, as JSON."""

import json
import socketserver
import subprocess
import sys
import threading

requests: list[str] = []


class Echo(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        while head := self.rfile.readline():
            size = 0
            while not head.endswith(b"\r\n\r\n"):
                line = self.rfile.readline()
                head += line
                if line.startswith(b"Content-Length:"):
                    size = int(line.split(b":")[1])
            body = self.rfile.read(size)
            requests.append((head + body).decode())
            fields = f"Location: /next\r\nSet-Cookie: crumb=oat; Path=/\r\nContent-Length: {size}"
            self.wfile.write(f"HTTP/1.1 200 OK\r\n{fields}\r\n\r\n".encode() + body)


with socketserver.TCPServer(("127.0.0.1", 0), Echo) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_address[1]}/base"
    subprocess.run([*sys.argv[1:], url], check=True, stdout=subprocess.DEVNULL)
print(json.dumps(requests, indent=1))
