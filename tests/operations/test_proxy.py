"""A team in their browsers, behind nginx with the very configuration that the docs give."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

import fewlabel
from tests.operations.helpers import PASSWORD
from tests.support import skip_outside_ci, wait_for, write_csv
from tests.support.browser import follow, next_page, press_and_wait, shown_text
from tests.support.server import free_port

DOCS = Path(__file__).parents[2] / "docs" / "team.md"
PREFIX = "/team/tagger"
TEXTS = {"the kettle is late", "charged twice for a kettle"}


def documented_config(replacements):
    (config,) = re.findall(r"```nginx\n(.*?)```", DOCS.read_text(), re.DOTALL)
    for theirs, ours in replacements.items():
        assert config.count(theirs) == 1
        config = config.replace(theirs, ours)
    return config


@contextmanager
def nginx(folder, port, upstream, *, bare=False):
    command = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not command or not shutil.which("openssl"):
        skip_outside_ci("nginx or openssl is not installed")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out pem"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    site = documented_config(
        {
            "listen 443": f"listen 127.0.0.1:{port}",
            "/etc/ssl/example.org.pem": str(folder / "pem"),
            "/etc/ssl/example.org.key": str(folder / "key"),
            "http://127.0.0.1:8750": upstream,
        }
    )
    if bare:
        site = re.sub("proxy_(set_header|http_version) .*", "", site)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {scratch}\n{site}}}"
    )
    with subprocess.Popen([command, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for(lambda: process.poll() is not None or is_listening(port))
            assert process.poll() is None
            yield
        finally:
            process.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(params=["", "/"], ids=["prefix passed on", "prefix stripped"])
def public(request, start_server, tmp_path):
    port = free_port()
    url = f"https://localhost:{port}{PREFIX}"
    fewlabel.add_user("ada", PASSWORD)
    server = start_server("serve", "--public-url", url)
    with nginx(tmp_path, port, server.url + request.param):
        yield url, server


def test_a_team_does_the_job_under_https_and_a_prefix(public, new_page, tmp_path):
    url, server = public
    responses = []
    ada, bo = (new_page(ignore_https_errors=True) for _ in range(2))
    for page in (ada, bo):
        page.on("response", lambda response: responses.append((response.url, response.status)))

    ada.goto(url)
    ada.get_by_label("Name").fill("ada")
    ada.get_by_label("Password").fill(PASSWORD)
    follow(ada.get_by_role("button", name="Sign in"))
    with next_page(ada):
        ada.locator("input[type=file]").set_input_files(
            write_csv(tmp_path / "shop.csv", [["text"], *([text] for text in TEXTS)])
        )
    ada.locator("input[name=name]").fill("café 50%? #1")
    ada.locator("input[name=labels]").fill("delivery, billing")
    ada.get_by_text("More settings").click()
    ada.locator("[name='settings.encoder']").fill("none")
    follow(ada.get_by_role("button", name="Start labelling"))
    project = ada.url.removesuffix("/annotate")

    ada.goto(f"{project}/team")
    with ada.expect_response("**/invitations") as made:
        ada.get_by_role("button", name="Make a link").click()
    link = made.value.json()["secret"]
    bo.goto(link)
    bo.get_by_label("Choose a name").fill("bo")
    bo.get_by_label("Choose a password").fill(PASSWORD)
    follow(bo.get_by_role("button", name="Join"))
    abandoned = shown_text(bo)

    ada.goto(f"{project}/annotate")
    answered = shown_text(ada)
    assert {answered, abandoned} == TEXTS
    press_and_wait(ada, "1")
    expect(ada.get_by_text("The last texts are on other screens")).to_be_visible()
    follow(bo.get_by_role("link", name="bo", exact=True))
    assert shown_text(ada) == abandoned
    press_and_wait(ada, "2")

    for path in ("", "/review", "/browse", "/explore", "/labels", "/settings", "/export"):
        ada.goto(project + path)
        for address in ada.evaluate(EVERY_ADDRESS):
            assert address.startswith(f"{url}/"), path
    ada.get_by_label("Format").select_option("jsonl")
    with ada.expect_download() as download:
        ada.get_by_role("button", name="Download", exact=True).click()
    rows = map(json.loads, download.value.path().read_text().splitlines())
    assert {row["text"]: row["label"] for row in rows} == {
        answered: "delivery",
        abandoned: "billing",
    }

    secrets = [cookie["value"] for page in (ada, bo) for cookie in page.context.cookies()]
    follow(bo.get_by_role("button", name="Sign out", exact=True))
    bo.goto(f"{project}/annotate")
    expect(bo.get_by_role("heading", name="Sign in")).to_be_visible()

    stray = [each for each in responses if each[1] >= 400 or url not in each[0]]
    assert [each for each in stray if not each[0].startswith("blob:")] == []
    for private in (*TEXTS, *secrets, PASSWORD, link.rpartition("/")[2]):
        assert private not in server.log.read_text()


EVERY_ADDRESS = """() => [...document.querySelectorAll("*")].flatMap((element) =>
    ["href", "src", "action", "hx-get", "data-api", "data-then"]
        .map((name) => element.getAttribute(name)?.split(" ").at(-1))
        .filter(Boolean)
        .map((address) => new URL(address, location).href))"""


def test_a_server_with_no_accounts_is_closed_to_a_proxy_that_adds_no_header(start_server, tmp_path):
    port, server = free_port(), start_server("serve", "--no-worker")

    with nginx(tmp_path, port, f"{server.url}/", bare=True):
        refused = httpx.get(f"https://127.0.0.1:{port}{PREFIX}/api/projects", verify=False)

    assert (refused.status_code, "through a proxy" in refused.text) == (403, True)
    assert server.api.get("projects").json() == []
