"""Servers and workers that share a PostgreSQL database and no disk."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from sqlalchemy import text

import fewlabel
from fewlabel.projects import uploads
from fewlabel.projects.store import Store
from tests.operations import helpers
from tests.operations.helpers import PASSWORD, ok, tickets
from tests.support import sample_label_names, wait_for
from tests.support.server import COMMAND

pytestmark = pytest.mark.usefixtures("postgresql")


@pytest.fixture
def start_worker(tmp_path):
    with ExitStack() as running:

        def start(name):
            environment = os.environ | {"FEWLABEL_HOME": str(tmp_path / name)}
            worker = running.enter_context(subprocess.Popen([COMMAND, "worker"], env=environment))
            running.callback(worker.kill)
            return worker

        yield start


@pytest.fixture
def servers(start_server, tmp_path):
    """Two, and on each the first account's session, which was started on one of them."""
    fewlabel.add_user("ada", PASSWORD)
    both = [
        start_server("serve", "--no-worker", environment={"FEWLABEL_HOME": str(tmp_path / name)})
        for name in ("server-a", "server-b")
    ]
    helpers.sign_in(both[0].api, "ada")
    both[1].api.cookies = both[0].api.cookies
    return both


def ask_until_done(visitor):
    seen = []
    while (asked := visitor.post("projects/shop/next")).status_code == 200:
        ok(helpers.answer(visitor, "shop", asked.json()))
        seen.append(asked.json()["text"])
    assert asked.status_code == 204
    return seen


def test_a_file_goes_to_one_server_and_another_worker_ends_a_dead_ones_job(
    app, servers, start_worker, tmp_path
):
    workers = {name: start_worker(name) for name in ("worker-a", "worker-b")}
    first, second = (server.api for server in servers)
    upload = helpers.upload(first, tickets(640))
    assert ok(first.get(f"uploads/{upload}"))["row_count"] == 640
    wanted = {"name": "shop", "upload": upload, "labels": sample_label_names()}

    def found(query):
        with app.store.read() as db:
            return db.scalar(text(query))

    wait_for(lambda: found("SELECT count(*) FROM workers") == 2)
    with app.store.write() as db:
        db.execute(text("LOCK vector_chunks IN SHARE MODE"))  # so the job cannot end by itself
        assert ok(second.post("projects", json=wanted))["texts"] == 640
        assert first.get(f"uploads/{upload}").status_code == 404
        query = "SELECT executor_id FROM dbos.workflow_status WHERE queue_name = 'encode'"
        machine = wait_for(lambda: found(f"{query} AND status = 'PENDING'")).partition("-")[0]
        (busy,) = (name for name in workers if (tmp_path / name / "machine").read_text() == machine)
        workers[busy].kill()
        workers[busy].wait()
        assert servers[0].status("shop")["encoded_texts"] < 640

    given = helpers.answer_some(first, "shop", 15) | helpers.answer_some(second, "shop", 15)
    ok(first.post("projects/shop/finish"))
    status = servers[1].wait_until("shop", "finished")
    assert (status["encoded_texts"], status["failure"]) == (640, None)
    assert helpers.human_labels(second, "shop") == given
    assert all(row["label"] for row in helpers.exported(first, "shop", include="all"))


@pytest.mark.parametrize("content", [b"", b"abcd", b"abcdefghij"])
def test_an_upload_reaches_another_machine_whole(app, content, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "PART_BYTES", 4)
    (tmp_path / "other").mkdir()
    token = uploads.save_upload(app.store, "a.csv", [content])

    there = uploads.upload_path(Store(tmp_path / "other", app.store.url), token)

    assert (there.name, there.read_bytes()) == ("a.csv", content)


def test_people_on_two_servers_share_a_text_only_when_overlap_is_asked_for(servers):
    owner = servers[0].api
    helpers.create_project(owner, "shop", tickets(120), budget=60)
    with ExitStack() as stack, ThreadPoolExecutor(4) as threads:
        people = []
        for number, server in enumerate(servers * 2):
            link = ok(owner.post("projects/shop/invitations", json={}))["secret"]
            people.append(
                stack.enter_context(httpx.Client(base_url=server.api.base_url, timeout=60))
            )
            people[-1].post(link, data={"user": f"p{number}", "password": PASSWORD})

        apart = list(threads.map(ask_until_done, people))
        asked = [text for seen in apart for text in seen]
        assert len(asked) == len(set(asked)) == 60

        ok(owner.patch("projects/shop/settings", json={"overlap_share": 1, "overlap_people": 2}))
        again = list(threads.map(ask_until_done, people))

    assert sorted(text for seen in again for text in seen) == sorted(asked)
    assert not any(set(one) & set(other) for one, other in zip(apart, again, strict=True))
    assert servers[1].status("shop")["asked"] == 60
    agreement = ok(owner.get("projects/shop/agreement"))
    assert (agreement["texts"], agreement["alpha"]) == (60, 1)


def test_a_second_opinion_is_blind_and_a_tie_waits_for_an_owner(app, owner):
    helpers.create_project(owner, "pair", tickets(2), overlap_share=1)
    bo, cy = (app.invited(owner, "pair", name) for name in ("bo", "cy"))

    def card(visitor):
        page = f"{app.url}/projects/pair/annotate"
        return visitor.post(page, json={"do": "next", "screen": "a"}).text

    first_card = card(bo)
    question = {"id": int(first_card.partition('data-text="')[2].partition('"')[0])}
    ok(helpers.answer(bo, "pair", question, "billing"))

    first, second = (each.split('class="card question"')[1] for each in (first_card, card(cy)))
    assert first == second  # all that is below the progress bar
    assert 'data-given=""' in card(cy)
    ok(helpers.answer(cy, "pair", question, "returns"))
    assert helpers.human_labels(owner, "pair") == {}
    assert len(ok(owner.get("projects/pair/disagreements"))) == 1

    ruling = {"labels": ["returns"], "ruling": True}
    ok(owner.put(f"projects/pair/texts/{question['id']}/label", json=ruling))
    assert list(helpers.human_labels(owner, "pair").values()) == ["returns"]
    assert ok(owner.get("projects/pair/disagreements")) == []


def test_a_server_and_a_worker_carry_on_after_losing_their_connections(
    app, start_server, start_worker
):
    worker, server = start_worker("worker"), start_server("serve", "--no-worker")
    helpers.create_project(server.api, "shop", tickets(100))
    server.wait_until("shop", "labelling")

    with app.store.write() as db:
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        db.execute(text(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"))

    wait_for(lambda: server.api.get(f"{server.url}/health").is_success)
    helpers.answer_some(server.api, "shop", 30)
    wait_for(lambda: server.status("shop")["estimate"] is not None, 50)
    assert worker.poll() is None


def test_a_worker_clears_its_copies_of_projects_that_are_gone(postgresql, start_worker, tmp_path):
    copy = tmp_path / "elsewhere" / "vectors" / "deleted-project"
    copy.parent.mkdir(parents=True)
    copy.write_bytes(b"vectors")

    start_worker("elsewhere")

    wait_for(lambda: not copy.exists())
