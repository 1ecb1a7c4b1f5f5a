import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import fewlabel
from fewlabel.errors import FewlabelError
from fewlabel.projects import rounds
from tests.operations import helpers
from tests.operations.helpers import App, ok, tickets
from tests.operations.storing import all_that_shows, fill
from tests.support.server import run


def test_a_backup_taken_mid_work_is_restored_under_the_running_server(
    either_database, start_server, tmp_path
):
    server, backup = start_server(), tmp_path / "monday.db"
    helpers.create_project(server.api, "shop", tickets(2000), budget=2000)
    before = helpers.answer_some(server.api, "shop", 10)
    enough, during = threading.Event(), {}

    def keep_answering():
        while not enough.wait(0.05):
            during.update(helpers.answer_some(server.api, "shop", 1))

    with ThreadPoolExecutor(1) as threads:
        answering = threads.submit(keep_answering)
        taken = run("backup", backup)
        enough.set()
        answering.result()
    assert taken.returncode == 0, taken.stderr
    after = helpers.answer_some(server.api, "shop", 3)
    with pytest.raises(FewlabelError, match="--replace"):
        fewlabel.restore(backup)

    replaced = fewlabel.restore(backup, replace=True)

    restored = helpers.human_labels(server.api, "shop")
    assert before.items() <= restored.items() <= (before | during).items()
    helpers.answer_some(server.api, "shop", 20)
    ok(server.api.post("projects/shop/finish"))
    status = server.wait_until("shop", "finished")
    assert (status["human_labels"], status["failure"]) == (len(restored) + 20, None)
    fewlabel.restore(replaced, replace=True)
    assert helpers.human_labels(server.api, "shop") == before | during | after


def test_a_round_that_tidies_up_after_a_restore_spares_the_restored_round(tmp_path, monkeypatch):
    project, backup = fewlabel.Project("shop"), tmp_path / "a.db"
    rows = [{"text": f"{w} {n}", "label": None if n % 2 else w} for w in "ab" for n in range(9)]
    project.import_data(rows, encoder="none")
    project.train()
    fewlabel.backup(backup)
    backed_up, in_batches = project.rows(include="all"), rounds.batches

    def restore_before_deleting(parts, size):
        if isinstance(parts, list):  # the old round's, and not the new one's
            fewlabel.restore(backup, replace=True)
        return in_batches(parts, size)

    monkeypatch.setattr(rounds, "batches", restore_before_deleting)

    assert project.train().round == 0
    assert project.rows(include="all") == backed_up


def test_everything_moves_from_sqlite_to_postgresql_and_back(postgresql, monkeypatch, tmp_path):
    def move_to(folder, url=""):
        fewlabel.backup(tmp_path / f"{folder}.db")
        monkeypatch.setenv("FEWLABEL_HOME", str(tmp_path / folder))
        monkeypatch.setenv("FEWLABEL_DATABASE_URL", url)
        fewlabel.restore(tmp_path / f"{folder}.db")
        return App().signed_in("ada")

    monkeypatch.delenv("FEWLABEL_DATABASE_URL")
    on_sqlite = all_that_shows(fill(App()))

    owner = move_to("server", postgresql)
    assert all_that_shows(owner) == on_sqlite
    helpers.create_project(owner, "second", tickets(5))  # new ids follow the restored ones
    helpers.answer_some(owner, "second", 2)
    ok(owner.post("projects/shop/labels", json={"name": "praise"}))
    on_postgresql = all_that_shows(owner)

    assert all_that_shows(move_to("laptop")) == on_postgresql


def test_restoring_revives_no_session(app, owner, tmp_path):
    fewlabel.backup(tmp_path / "a.db")
    copy = app.visitor(cookies=dict(owner.cookies))
    owner.post(f"{app.url}/sign-out")

    fewlabel.restore(tmp_path / "a.db", replace=True)

    assert copy.get("projects").status_code == 401


def test_a_crashed_data_folders_database_restores_with_its_latest_answers(
    app, owner, home, tmp_path
):
    given = helpers.answer_some(owner, "shop", 3)
    crashed = shutil.copytree(home, tmp_path / "crashed")
    ok(owner.delete("projects/shop"))

    fewlabel.restore(crashed / "fewlabel.db", replace=True)

    assert helpers.human_labels(app.signed_in("ada"), "shop") == given


def test_a_damaged_backup_changes_nothing(owner, tmp_path):
    fewlabel.backup(backup := tmp_path / "a.db")
    whole = backup.read_bytes()

    for content in (b"", b"text\na\n", whole[: len(whole) // 2]):
        backup.write_bytes(content)
        with pytest.raises(FewlabelError, match="not a Fewlabel backup"):
            fewlabel.restore(backup, replace=True)

    assert ok(owner.get("projects/shop"))["texts"] == 40


def test_nothing_is_written_over_the_database(owner, home):
    project = fewlabel.Project("shop")

    for write in (fewlabel.backup, project.export_model, partial(project.export, format="csv")):
        with pytest.raises(FewlabelError, match="the database itself"):
            write(home / "fewlabel.db")


def test_a_good_backup_is_not_overwritten_with_nothing(owner, tmp_path, monkeypatch):
    fewlabel.backup(backup := tmp_path / "a.db")
    good = backup.read_bytes()

    monkeypatch.setenv("FEWLABEL_HOME", str(tmp_path / "mistyped"))
    with pytest.raises(FewlabelError, match="no projects or accounts"):
        fewlabel.backup(backup)

    assert backup.read_bytes() == good
