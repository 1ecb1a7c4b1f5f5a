"""Running the web app beside its worker."""

import errno
import gc
import ipaddress
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout
from sqlalchemy import URL

from fewlabel.errors import ConflictError, FewlabelError
from fewlabel.projects import accounts
from fewlabel.projects.store import Store
from fewlabel.projects.tidying import tidy_now_and_hourly
from fewlabel.web.app import create_app
from fewlabel.web.site import Site, is_loopback
from fewlabel.worker.supervisor import Supervisor

USUAL_PORT = 8750


def run_server(
    store: Store,
    *,
    host: str,
    port: int | None,
    public_url: str | None,
    first_page: Callable[[], str],
    browser: bool,
    worker: bool,
) -> None:
    """Blocks until the process is told to stop."""
    site = Site.at(public_url, loopback_only=is_loopback(host))
    if (public_url or not site.loopback_only) and not accounts.any_exist(store):
        raise FewlabelError(
            "Serving beyond this machine needs accounts; make the first with "
            "`fewlabel user add NAME`."
        )
    with _only_server(store), _listen(host, port) as listener:
        address = public_url.rstrip("/") if public_url else _address(listener)
        with suppress(OSError):  # on a full disk, people must still be able to get their data
            (store.home / "server.url").write_text(address)
        url = address + first_page()
        supervisor = Supervisor(store)
        server = _Server(store, site, supervisor if worker else None)
        print(f"Fewlabel is at {url} (Ctrl+C stops it)", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        gc.freeze()  # going over the imported modules would hold up a request for 50 ms
        try:
            server.run([listener])
        finally:
            supervisor.stop()


@cache
def background_server(home: Path, database: URL) -> str:
    """For notebooks: one server in a thread, whose pages may be framed. Returns its address."""
    listener, store = _listen("127.0.0.1", 0), Store(home, database)
    server = _Server(store, Site(embeddable=True), Supervisor(store))
    threading.Thread(target=server.run, args=[[listener]], name="fewlabel", daemon=True).start()
    return _address(listener)


class _Server(uvicorn.Server):
    def __init__(self, store: Store, site: Site, supervisor: Supervisor | None) -> None:
        # No access log: addresses hold searches and invitation links.
        options = {"access_log": False, "server_header": False, "timeout_graceful_shutdown": 5}
        super().__init__(uvicorn.Config(create_app(store, site), log_level="warning", **options))  # type: ignore[arg-type]
        self.store, self.supervisor = store, supervisor

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        sys.setswitchinterval(0.001)  # an answer then waits less behind an import or an export
        tidy_now_and_hourly(self.store)
        if self.supervisor:
            self.supervisor.start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        if self.supervisor:
            self.supervisor.stop()


@contextmanager
def _only_server(store: Store) -> Iterator[None]:
    lock = FileLock(store.home / "server.lock")
    try:
        if not store.shared:
            lock.acquire(timeout=1)
    except Timeout:
        note = store.home / "server.url"
        where = f", at {note.read_text()}" if note.exists() else ""
        raise ConflictError(f"Fewlabel is already running on this data folder{where}.") from None
    try:
        yield
    finally:
        lock.release()


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OverflowError:
        raise FewlabelError(f"The port must be from 0 to 65535, not {port}.") from None
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            cause = os.strerror(code) if (code := error.errno or 0) > 0 else "no such address"
            raise FewlabelError(f"Cannot listen on {host}: {cause}.") from None
        if port is None:
            return _listen(host, 0)
        raise FewlabelError(
            f"The port {port} is already in use; choose another with --port."
        ) from None
    # Connections inherit this; asyncio does not set it on sockets that it was handed.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
