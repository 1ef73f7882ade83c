"""A small Django site with real sessions, CSRF protection, paged JSON and an upload.

Usage: django_shop.py FOLDER ACCOUNTS. It serves on FOLDER/site.sock, and logs each login, upload and token.
"""

# mypy: ignore-errors

import secrets
import sys
import time

import django
from django.conf import settings
from gunicorn.app.base import BaseApplication

FOLDER, ACCOUNTS = sys.argv[1], int(sys.argv[2])
LOGIN_PAGE = '<form method="post">{% csrf_token %}{{ form.as_p }}</form>'

settings.configure(
    SECRET_KEY="for a test only",
    ALLOWED_HOSTS=["localhost"],
    ROOT_URLCONF=__name__,
    LOGIN_URL="/login/",
    LOGIN_REDIRECT_URL="/home/",
    SESSION_COOKIE_SECURE=True,
    CSRF_COOKIE_SECURE=True,
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "OPTIONS": {
                "loaders": [
                    ("django.template.loaders.locmem.Loader", {"registration/login.html": LOGIN_PAGE})
                ]
            },
        }
    ],
)
django.setup()

# Django's models can be imported only now.
from django.contrib.auth import authenticate, signals, views  # noqa: E402
from django.contrib.auth.decorators import login_required  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.core.paginator import Paginator  # noqa: E402
from django.core.wsgi import get_wsgi_application  # noqa: E402
from django.http import HttpResponse, JsonResponse  # noqa: E402
from django.urls import path  # noqa: E402
from django.views.decorators.csrf import csrf_exempt  # noqa: E402

TOKEN_SECONDS = 3
tokens = {}


def log_login(user, **_):
    print("login", user.username, flush=True)


@login_required
def home(request):
    return HttpResponse(f"<p>Welcome, {request.user.username}.</p>")


@login_required
def items(request):
    page = Paginator([{"id": n, "name": f"Item {n}"} for n in range(1, 101)], 20).page(
        request.GET.get("page", 1)
    )
    following = f"?page={page.next_page_number()}" if page.has_next() else None
    return JsonResponse({"page": page.number, "items": list(page), "next": following})


@login_required
def upload(request):
    print("upload", request.POST["title"], request.FILES["file"].size, flush=True)
    return JsonResponse({"owner": request.user.username}, status=201)


@csrf_exempt
def token(request):
    user = authenticate(username=request.POST["name"], password=request.POST["password"])
    if user is None:
        return JsonResponse({}, status=401)
    text = secrets.token_urlsafe()
    tokens[f"Bearer {text}"] = time.monotonic() + TOKEN_SECONDS
    print("token", user.username, flush=True)
    return JsonResponse({"token": text, "expires_in": TOKEN_SECONDS})


def api(request, item=None):
    if tokens.get(request.headers.get("Authorization"), 0) < time.monotonic():
        return JsonResponse({"error": "the token has expired"}, status=401)
    print("api", "list" if item is None else "item", flush=True)
    return JsonResponse(
        {"items": [{"id": n} for n in range(1, 6)]} if item is None else {"id": item, "price": 3}
    )


urlpatterns = [
    path("token", token),
    path("api/items", api),
    path("api/items/<int:item>", api),
    path("login/", views.LoginView.as_view()),
    path("home/", home),
    path("items/", items),
    path("upload/", upload),
]


class Server(BaseApplication):
    def load_config(self):
        self.cfg.set("bind", f"unix:{FOLDER}/site.sock")

    def load(self):
        call_command("migrate", verbosity=0)
        for number in range(1, ACCOUNTS + 1):
            User.objects.create_user(f"user{number}", password=f"example-{number}")
        signals.user_logged_in.connect(log_login)
        print("ready", flush=True)
        return get_wsgi_application()


Server().run()
