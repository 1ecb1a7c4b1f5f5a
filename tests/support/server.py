"""The real command, in a process of its own."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support import wait_for

COMMAND = str(Path(sys.executable).with_name("fewlabel"))
_given_ports = set()


def run(*arguments, **options):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def free_port():
    """Never one that was given out before, as its taker may not be listening yet."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            if (port := probe.getsockname()[1]) not in _given_ports:
                _given_ports.add(port)
                return port


class Server:
    """`fewlabel serve`, or another command that serves, on a port that stays over restarts."""

    def __init__(self, *arguments, folder, port=None, command=COMMAND, environment=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(base_url=f"{self.url}/api", timeout=60)
        self.log = folder / f"server-{self.port}.log"
        self._folder, self._environment = folder, os.environ | (environment or {})
        where = ["--port", str(self.port), "--no-browser"]
        self._command = [command, *map(str, arguments or ["serve"]), *where]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.api.close()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, stdout=log, stderr=log, cwd=self._folder, env=self._environment
            )
        wait_for(self._answers)

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def first_page(self):
        """The address that the command printed."""
        return self.log.read_text().split("Fewlabel is at ")[-1].split()[0]

    def status(self, project):
        return self.api.get(f"/projects/{project}").raise_for_status().json()

    def wait_until(self, project, state):
        return wait_for(lambda: (now := self.status(project))["state"] == state and now)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return httpx.get(f"{self.url}/health").is_success
        except httpx.TransportError:
            return False
