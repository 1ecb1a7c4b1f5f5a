"""What every request passes before a route sees it: host, origin, prefix and sign-in."""

import re
import time
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fewlabel.errors import StorageError
from fewlabel.logs import log_fault
from fewlabel.projects import accounts
from fewlabel.projects.store import Store
from fewlabel.web.errors import respond
from fewlabel.web.site import Site

SESSION_COOKIE = "fewlabel_session"
OPEN_TO_STRANGERS = re.compile(r"/static/.+|/health|/sign-in|/join/[^/]+")
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_PROXY_HEADER = re.compile(r"forwarded|x-forwarded-.+|x-real-ip|via")
_BEHIND_A_PROXY = (
    "This request came through a proxy, and the server has no accounts; make one with "
    "`fewlabel user add NAME`, and serve with --public-url."
)
_NOTEBOOKS = "http://localhost:* http://127.0.0.1:* vscode-webview: vscode-file:"


class Guard:
    def __init__(self, app: ASGIApp, store: Store, site: Site) -> None:
        self.app, self.store, self.site = app, store, site
        self._accounts_exist = False
        self._looked_at = -1.0
        ancestors = _NOTEBOOKS if site.embeddable else "'none'"
        policy = (
            "default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'; "
            f"frame-ancestors {ancestors}"
        )
        self._headers = [
            (b"content-security-policy", policy.encode()),
            (b"x-content-type-options", b"nosniff"),
            (b"referrer-policy", b"same-origin"),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        # Proxies differ on whether they strip the prefix, so take it either way.
        prefix = self.site.prefix
        path = scope["path"]
        if f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix) or "/"
        scope.update(root_path=prefix, path=prefix + path)
        caching = b"no-cache" if path.startswith("/static/") else b"no-store"
        request, answered = Request(scope), False

        async def send_with_headers(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                message["headers"] = [
                    *message["headers"],
                    *self._headers,
                    (b"cache-control", caching),
                ]
            await send(message)

        try:
            refusal = await self._refusal(request, path)
            return await (refusal or self.app)(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None
        except StorageError:
            failure = respond(request, 503, "The database is not available.")
        except Exception as error:  # uvicorn would log the message too
            log_fault("A request", error)
            failure = respond(
                request, 500, "The server met a fault of its own; its log says where."
            )
        return None if answered else await failure(scope, receive, send_with_headers)

    async def _refusal(self, request: Request, path: str) -> Response | None:
        request.state.person = None
        if not self.site.answers_to(request.headers.get("host", "")):
            return respond(
                request, 400, "This server does not answer to that host name; see --public-url."
            )
        if request.method not in SAFE_METHODS and self._is_cross_site(request):
            return respond(request, 403, "A page on another site may not change anything here.")
        if path.startswith("/static/"):
            return None
        person = await self._identify(request)
        if person is accounts.ALONE and _is_proxied(request):
            return respond(request, 403, _BEHIND_A_PROXY)
        request.state.person = person
        if person or OPEN_TO_STRANGERS.fullmatch(path):
            return None
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            return RedirectResponse(f"{self.site.prefix}/sign-in?next={quote(quote(path))}", 303)
        return respond(
            request, 401, "Sign in first, or send an API token.", {"www-authenticate": "Bearer"}
        )

    def _is_cross_site(self, request: Request) -> bool:
        """Programs send neither header, and a page cannot forge them."""
        if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return True
        origin, host = request.headers.get("origin"), request.headers.get("host")
        return origin not in (None, self.site.origin, f"http://{host}", f"https://{host}")

    async def _identify(self, request: Request) -> accounts.Person | None:
        if not self._accounts_exist and time.monotonic() - self._looked_at > 1:
            self._accounts_exist = await run_in_threadpool(accounts.any_exist, self.store)
            self._looked_at = time.monotonic()
        if not self._accounts_exist:
            return accounts.ALONE if self.site.loopback_only and not self.site.origin else None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        secret = (
            token.strip() if scheme.lower() == "bearer" else request.cookies.get(SESSION_COOKIE)
        )
        return await run_in_threadpool(accounts.identify, self.store, secret) if secret else None


def _is_proxied(request: Request) -> bool:
    """With a bare `proxy_pass`, nginx 1.22 adds no header, but it speaks HTTP/1.0."""
    marked = any(map(_PROXY_HEADER.fullmatch, request.headers))
    return marked or request.scope["http_version"] == "1.0"
