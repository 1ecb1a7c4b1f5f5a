"""The real worker, behind the real server."""

import subprocess
import sys
import time
from unittest.mock import Mock

import fewlabel
from fewlabel.errors import StorageError
from fewlabel.learners import LEARNERS
from fewlabel.projects import rounds
from fewlabel.projects.schema import open_store
from fewlabel.projects.scope import Handle
from fewlabel.worker import jobs, training
from fewlabel.worker.planning import Job, Planner
from tests.support import sample_label_names, sample_labels, wait_for


def test_the_worker_encodes_trains_after_each_batch_and_stops_at_the_budget(
    either_database, start_server
):
    truth, server = sample_labels(), start_server()
    fewlabel.Project("shop").import_data(list(truth), labels=sample_label_names(), budget=30)
    server.wait_until("shop", "labelling")
    wait_for(lambda: server.status("shop")["encoded_texts"] == 600)

    for _ in range(3):
        before = server.status("shop")["round"]
        for _ in range(10):
            question = server.api.post("/projects/shop/next").json()
            answer = {"labels": [truth[question["text"]]]}
            server.api.put(f"/projects/shop/texts/{question['id']}/label", json=answer)
        wait_for(lambda before=before: server.status("shop")["round"] > before)

    assert server.api.post("/projects/shop/next").status_code == 204
    status = server.wait_until("shop", "finished")
    assert (status["stop_reason"], status["human_labels"]) == ("budget", 30)
    rows = fewlabel.Project("shop").rows(include="all")
    assert sum(row["label"] == truth[row["text"]] for row in rows) > 0.75 * 600
    assert "Traceback" not in server.log.read_text()


def test_studies_compare_learners_suggest_keywords_and_save_the_model(start_server, tmp_path):
    truth = {t: label for t, label in sample_labels().items() if label in ("delivery", "account")}
    rows = [{"text": t, "label": None if n % 4 else truth[t]} for n, t in enumerate(truth)]
    fewlabel.Project("shop").import_data(rows, encoder="none")
    api = start_server().api

    def study(kind, until=lambda found: found["state"] != "wanted"):
        path = f"/projects/shop/studies/{kind}"
        api.post(path).raise_for_status()
        return wait_for(lambda: until(found := api.get(path).json()) and found)["result"]

    suggested = dict(study("keywords"))
    ids = {label["name"]: label["id"] for label in api.get("/projects/shop/labels").json()}
    assert {"parcel", "courier", "tracking", "delivered"} & set(suggested[ids["delivery"]])

    study("model")
    (saved := tmp_path / "shop.model").write_bytes(api.get("/projects/shop/model").content)
    new = ["the courier left my parcel in the rain", "reset the password of my account"]
    assert fewlabel.load_model(saved).predict(new) == ["delivery", "account"]

    scores = study("comparison", until=lambda found: len(found["result"] or ()) >= 3)
    assert [score["learner"] for score in scores[:3]] == list(LEARNERS)[:3]
    assert all(0.5 < score["accuracy"] <= score["upper"] for score in scores[:3])


def test_a_round_that_fails_leaves_the_last_good_one_and_can_be_retried(make, monkeypatch, caplog):
    app = make(
        [{"text": f"{w} {n}", "label": None if n % 2 else w} for w in "ab" for n in range(9)]
    )
    app.project.train()
    good, store = app.export(include="all"), open_store()
    with Handle(store, "work").read() as scope:
        job = Job("id", "round", scope.project.id)

    with monkeypatch.context() as broken:
        broken.setattr(training.Trainer, "run", lambda *_: {}["a user's text"])
        assert not jobs.run_step(store, job, ())

    page = app.client.get("/projects/work").text
    assert "KeyError" in page and "Retry" in page
    assert "KeyError" in caplog.text
    assert app.export(include="all") == good
    app.call("POST", "/retry")
    assert jobs.run_step(store, job, ())
    assert (app.get()["failure"], app.get()["round"]) == (None, 1)


def test_a_job_that_lost_its_connection_is_soon_planned_again(make, monkeypatch):
    make(["one"])
    planner = Planner(store := open_store())
    (job,) = planner.wanted(1)
    monkeypatch.setattr(training, "load", Mock(side_effect=StorageError("The connection dropped.")))

    assert not jobs.run_step(store, job, ())

    later = time.time() + 5
    monkeypatch.setattr(time, "time", lambda: later)
    assert list(planner.wanted(1)) == [job]


def test_a_slow_round_does_not_replace_a_newer_one(make):
    app = make(["one", "two", "three"], labels=["x", "y"])
    handle = Handle(open_store(), "work")
    with handle.read() as scope:
        early, stale = scope.project, rounds.load_predictions(scope)
    app.label(app.id_of("one"), "x")
    app.label(app.id_of("two"), "y")
    app.project.train()
    newer = app.export(include="all")

    rounds.save_round(handle, early, stale, guessed_all=True)

    assert app.export(include="all") == newer
    assert newer[2]["label_source"] == "guess"


def test_the_web_process_loads_no_learning_library():
    heavy = "{'sklearn', 'scipy', 'onnxruntime', 'dbos', 'pyarrow'}"
    loaded = "import sys, fewlabel.cli, fewlabel.api, fewlabel.serving"
    code = f"{loaded}; print({heavy} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
