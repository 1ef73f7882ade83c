"""A Django service under gunicorn, for the benchmark of the regression gate.

Usage: gate_service.py PORT SLOWDOWN. Each request takes that share more CPU time, such as 0.1.
"""

import importlib
import json
import sys
import time
from typing import Any

# By name, since the type checker runs where Debian's Python packages are not visible.
conf, http, urls, wsgi = (
    importlib.import_module(f"django.{name}") for name in ("conf", "http", "urls", "core.wsgi")
)
gunicorn: Any = importlib.import_module("gunicorn.app.base")

PORT, SLOWDOWN = int(sys.argv[1]), float(sys.argv[2])
conf.settings.configure(SECRET_KEY="for a benchmark only", ALLOWED_HOSTS=["*"], ROOT_URLCONF=__name__)
counted_until = [0.0]


def items(_: Any) -> Any:
    rows = [{"id": n, "name": f"Item {n}", "tags": ["a", "b"]} for n in range(200)]
    response = http.JsonResponse({"items": json.loads(json.dumps(rows))[:20]})
    # The time since the last request covers Django and gunicorn too.
    now = time.thread_time()
    until = now + SLOWDOWN * min(now - counted_until[0], 0.01)
    while time.thread_time() < until:
        pass
    counted_until[0] = time.thread_time()
    return response


urlpatterns = [urls.path("items", items)]


class Server(gunicorn.BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        self.cfg.set("bind", f"127.0.0.1:{PORT}")
        self.cfg.set("preload_app", True)

    def load(self) -> Any:
        return wsgi.get_wsgi_application()


Server().run()
