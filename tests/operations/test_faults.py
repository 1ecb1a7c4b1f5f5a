"""A machine that is not as it should be."""

import shlex
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest
from sqlalchemy import text

import fewlabel
from fewlabel.home import cache_folder
from fewlabel.learning.encoding import ENGLISH, load_encoder
from tests.operations import helpers
from tests.operations.helpers import ok, tickets
from tests.support import skip_outside_ci, wait_for
from tests.support.server import COMMAND, run

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
# A worker that starts while there is a file called deaths ends at a round, as if out of memory.
DEADLY_ROUNDS = """
import os, pathlib, sys, types

def die(handle):
    if deaths.exists():
        deaths.write_text(deaths.read_text() + "x")
    os._exit(137)

if (deaths := pathlib.Path("deaths")).exists():
    sys.modules["fewlabel.worker.training"] = types.SimpleNamespace(run_round=die)
"""


@pytest.fixture
def command_with_mount(tmp_path):
    """`fewlabel`, with a mount that only it and its worker see. Root ignores a folder's mode."""
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"]).returncode:
        skip_outside_ci("this machine lets no process have mounts of its own")

    def make(*mount):
        inner = f'{shlex.join(["mount", *map(str, mount)])} && exec "$0" "$@"'
        script = tmp_path / "fewlabel-with-mount"
        command = shlex.join([*OWN_MOUNTS, "sh", "-c", inner, COMMAND])
        script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        script.chmod(0o755)
        return str(script)

    return make


def refusal(ended):
    """The one sentence with which a command gave up."""
    assert ended.returncode != 0
    (sentence,) = ended.stderr.splitlines()
    return sentence


def next_round(server, project="shop"):
    before = server.status(project)["round"]
    ok(server.api.post(f"projects/{project}/retry"))
    return wait_for(lambda: (now := server.status(project))["round"] > before and now)


def test_a_full_disk_refuses_plainly_and_work_resumes_when_there_is_room(
    start_server, command_with_mount, home
):
    home.mkdir()
    server = start_server(command=command_with_mount("-t", "tmpfs", "-o", "size=16m", "none", home))
    api = server.api
    helpers.create_project(api, "shop", tickets(300))
    server.wait_until("shop", "labelling")
    given = helpers.answer_some(api, "shop", 9)
    # Few enough that the database's log has not started over, which would leave room in it.
    questions = [ok(api.post("projects/shop/next")) for _ in range(60)]
    large = helpers.upload(api, content := tickets(20_000, first=300))
    filler = Path(f"/proc/{server.process.pid}/root{home}/filler")
    with suppress(OSError):
        filler.write_bytes(bytes(16 << 20))

    refused = [
        api.post("projects/shop/imports", json={"upload": large}),
        api.post("uploads?file_name=a.csv", content=content),
    ]
    for question in questions:  # the database's log may have room for a few more
        if not (response := helpers.answer(api, "shop", question)).is_success:
            break
        given[question["text"]] = helpers.true_label(question["text"])

    for each in (*refused, response):
        assert each.status_code in (503, 507) and "full" in each.json()["detail"]
    assert (server.status("shop")["rows"], server.status("shop")["human_labels"]) == (
        300,
        len(given),
    )
    wait_for(lambda: "full" in server.log.read_text())  # the worker has met it too

    filler.unlink()
    ok(helpers.answer(api, "shop", question))
    given[question["text"]] = helpers.true_label(question["text"])
    assert next_round(server)["failure"] is None
    assert helpers.human_labels(api, "shop") == given
    assert ok(api.post("projects/shop/imports", json={"upload": large}))["rows"] == 20_000


def test_a_job_whose_end_cannot_be_stored_does_not_block_its_project(start_server, home):
    server = start_server()
    helpers.create_project(server.api, "shop", tickets(20))
    server.wait_until("shop", "labelling")
    with closing(sqlite3.connect(home / "jobs.db", timeout=30)) as jobs:
        jobs.execute(
            "CREATE TRIGGER fault BEFORE UPDATE ON workflow_status"
            " WHEN new.status IN ('SUCCESS', 'ERROR') BEGIN SELECT RAISE(FAIL, 'no room'); END"
        )

    stranded = next_round(server)["round"]

    assert next_round(server)["round"] > stranded


def test_a_job_that_keeps_killing_the_worker_is_reported_and_can_be_retried(start_server, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(DEADLY_ROUNDS)
    (deaths := tmp_path / "deaths").touch()
    server = start_server(environment={"PYTHONPATH": str(tmp_path)})
    helpers.create_project(server.api, "shop", tickets(20))

    failure = wait_for(lambda: server.status("shop")["failure"])

    assert "stopped several times" in failure
    assert 2 < len(deaths.read_text()) < 6
    assert len(helpers.answer_some(server.api, "shop", 2)) == 2
    deaths.unlink()
    ok(server.api.post("projects/shop/retry"))
    assert server.wait_until("shop", "labelling")["failure"] is None


def test_a_backup_that_does_not_fit_blames_its_own_disk(command_with_mount, tmp_path):
    fewlabel.Project("shop").import_data(["a text"])
    (stick := tmp_path / "stick").mkdir()
    command = command_with_mount("-t", "tmpfs", "-o", "size=16k", "none", stick)

    ended = subprocess.run([command, "backup", stick / "a.db"], capture_output=True, text=True)

    assert refusal(ended) == f"{stick / 'a.db'} cannot be written: its disk is full or failing."


def test_a_read_only_data_folder_is_named(command_with_mount, home):
    fewlabel.Project("shop").import_data(["a text"])
    command = [command_with_mount("--bind", "-o", "ro", home, home), "serve", "--no-browser"]

    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert refusal(ended) == f"The data folder {home} is read-only."


def test_a_second_server_says_where_the_first_is(start_server):
    first = start_server("serve", "--no-worker")

    assert first.url in refusal(run("serve", "--no-browser", "--port", 0))


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]

        assert f"port {port} is already in use" in refusal(run("serve", "--port", port))


def test_a_database_from_a_newer_release_is_left_alone(either_database, app):
    with app.store.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    assert "newer release" in refusal(run("serve", "--no-browser", "--port", 0))
    with app.store.read() as db:
        assert db.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


def test_a_file_that_is_not_our_database_is_left_alone(home):
    home.mkdir()
    (path := home / "fewlabel.db").write_text("someone's notes " * 100)
    with pytest.raises(fewlabel.FewlabelError, match="not a Fewlabel database"):
        fewlabel.list_projects()
    assert path.read_text() == "someone's notes " * 100

    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE projects (title)")
    with pytest.raises(fewlabel.FewlabelError, match="another program's table 'projects'"):
        fewlabel.list_projects()


def test_offline_it_runs_on_wording_until_a_retry_and_damaged_caches_are_rebuilt(
    start_server, tmp_path, home
):
    load_encoder(ENGLISH)
    cache = tmp_path / "cache"
    offline = {"FEWLABEL_CACHE": cache, "HF_HUB_CACHE": tmp_path / "hub", "HF_HUB_OFFLINE": 1}
    server = start_server(environment={name: str(value) for name, value in offline.items()})
    helpers.create_project(server.api, "shop", tickets(120), encoder="auto")

    def dashboard():
        return server.api.get(f"{server.url}/projects/shop").text

    helpers.answer_some(server.api, "shop", 30)
    assert "could not be downloaded" in wait_for(lambda: server.status("shop")["encoder_problem"])
    wait_for(lambda: server.status("shop")["estimate"] is not None)
    assert "Running on wording alone" in dashboard() and "Retry" in dashboard()

    shutil.rmtree(cache)
    cache.symlink_to(cache_folder())
    ok(server.api.post("projects/shop/retry"))
    wait_for(lambda: server.status("shop")["encoded_texts"] == 120)
    next_round(server)  # this one may have begun before there were vectors
    assert next_round(server)["encoder_problem"] is None
    assert "Running on wording alone" not in dashboard()

    server.stop()
    (vectors,), jobs = (home / "vectors").iterdir(), home / "jobs.db"
    sound = vectors.read_bytes()
    vectors.write_bytes(b"\xff" * (len(sound) // 2))
    first_pages = jobs.read_bytes()[:8192]  # so that it still opens
    jobs.write_bytes(first_pages.ljust(jobs.stat().st_size, b"\xff"))
    server.start()

    assert next_round(server)["failure"] is None
    assert vectors.read_bytes() == sound
