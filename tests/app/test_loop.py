import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fewlabel.projects import asking
from tests.support import sample_label_names, sample_labels


def numbered(count):
    return [f"text number {number}" for number in range(count)]


def test_three_texts_are_each_offered_once_and_then_the_loop_finishes(make):
    app = make(["pear", "apple", "fig"], labels=["x", "y"])
    assert app.get()["state"] == "preparing"
    app.project.train()
    assert app.get()["state"] == "labelling"

    assert sorted(app.answer_all(lambda text: "x")) == ["apple", "fig", "pear"]
    assert (app.get()["state"], app.get()["stop_reason"]) == ("preparing", None)
    app.project.train()

    assert (app.get()["state"], app.get()["stop_reason"]) == ("finished", "exhausted")
    assert "No text is left" in app.refusal("POST", "/resume")


def test_export_keeps_the_files_order_and_leaves_other_rows_empty(make):
    app = make(["pear", "apple", "fig"], labels=["x"])
    for text in ("fig", "pear"):
        app.label(app.id_of(text), "x")

    exported = [(row["text"], row["label"], row["label_source"]) for row in app.export()]

    assert exported == [("pear", "x", "human"), ("apple", None, None), ("fig", "x", "human")]
    assert [row["text"] for row in app.export(labelled_only=True)] == ["pear", "fig"]
    assert app.get()["asked"] == 0


def test_a_formula_is_guarded_in_csv_and_exact_in_jsonl(make):
    app = make([{"text": "=2+3", "change": "-5"}])

    response = app.client.get(f"{app.url}/export?format=csv")

    assert response.text.splitlines()[1].startswith("'=2+3,-5,")
    assert response.headers["x-guarded-cells"] == "1"
    assert app.export()[0]["text"] == "=2+3"


def test_an_answer_sent_twice_counts_once_and_a_changed_one_is_appended(make):
    app = make(numbered(5), labels=["x", "y"])
    text_id = app.next()["id"]

    for label in ("x", "X ", "y"):
        app.label(text_id, label)

    assert (app.get()["asked"], app.get()["human_labels"]) == (1, 1)
    history = app.get(f"/texts/{text_id}")["history"]
    assert [(event["how"], event["labels"]) for event in history] == [
        ("asked", ["x"]),
        ("asked", ["y"]),
    ]


def test_an_answer_that_takes_the_place_of_an_undone_one_counts_as_asked(make):
    app = make(numbered(5), labels=["x", "y"])
    text_id = app.next()["id"]
    app.undo(app.label(text_id, "x"))

    app.label(text_id, "y")

    assert (app.get()["asked"], app.get(f"/texts/{text_id}")["history"][-1]["how"]) == (1, "asked")


def test_bad_answers_are_refused_with_the_cause(make):
    app, other = make(numbered(5), labels=["x", "y"]), make(["elsewhere"], name="other")
    path = f"/texts/{app.next()['id']}/label"

    assert "no label called 'z'" in app.refusal("PUT", path, {"labels": ["z"]})
    assert "one label a text" in app.refusal("PUT", path, {"labels": ["x", "y"]})
    assert "labels is not valid" in app.refusal("PUT", path, {"labels": "x"})
    untyped = app.client.put(app.url + path, content='{"labels": ["x"]}')
    assert "Content-Type: application/json" in untyped.json()["detail"]
    foreign = f"/texts/{other.next()['id']}/label"
    assert "no text" in app.refusal("PUT", foreign, {"labels": ["x"]}, 404)
    assert app.client.post("/api/projects/nope/next").json() == {
        "detail": "There is no project called 'nope'."
    }
    assert app.get()["human_labels"] == 0


@pytest.mark.parametrize("name", ["self", "\\ud800"])
def test_no_name_is_too_odd_to_be_refused_as_a_setting(make, name):
    app, as_json = make(["one"]), {"content-type": "application/json"}

    refused = app.client.patch(f"{app.url}/settings", content=f'{{"{name}": 1}}', headers=as_json)

    assert refused.json()["detail"] == f"There is no setting called '{name}'."


def test_texts_on_screens_count_against_the_budget_until_they_are_abandoned(make, monkeypatch):
    app = make(numbered(20), labels=["x"], budget=3)

    held = [app.next() for _ in range(3)]
    assert len({question["id"] for question in held}) == 3
    assert app.next() is None
    later = time.time() + asking.HOLD_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)

    app.label(held[0]["id"], "x")
    assert len(app.answer_all(lambda text: "x")) == 2


def test_it_is_not_labelling_while_the_last_text_is_on_a_screen(make):
    app = make(["one", "two"], labels=["x"])
    app.label(app.id_of("one"), "x")
    app.project.skip(app.id_of("two"))
    app.call("POST", "/bulk/ask-again", {"filter": {}})
    assert app.project.train().state == "labelling"

    assert app.next()["text"] == "two"

    assert (app.get()["state"], app.next()) == ("preparing", None)


def test_a_guess_of_several_labels_goes_when_the_project_takes_one(make):
    guessed = {"label_source": "guess", "confidence": 0.5}
    app = make([{"text": "/".join(s), "label": s} | guessed for s in (["x", "y"], ["x"])])

    app.call("PATCH", "/settings", {"multi_label": False})

    assert app.labels(include="all") == [None, "x"]


def test_many_annotators_at_once_never_share_a_text_or_pass_the_budget(make):
    app = make(numbered(200), labels=["x"], budget=60)
    app.project.train()

    with ThreadPoolExecutor(6) as pool:
        shares = list(pool.map(lambda _: app.answer_all(lambda text: "x"), range(6)))

    asked = [text for share in shares for text in share]
    assert len(asked) == len(set(asked)) == app.get()["asked"] == 60


def test_thirty_answers_of_one_kind_give_no_auto_labels_and_a_note(make):
    app = make(list(sample_labels())[:100], labels=["spam", "ham"])
    for _ in range(3):
        app.project.train()
        app.answer_all(lambda text: "spam", most=10)

    status = app.project.train()

    assert (status.state, status.auto_labels) == ("labelling", 0)
    assert status.note
    assert status.note.split("'")[0] in app.client.get("/projects/work").text


def test_reviewed_and_skipped_texts_are_left_alone_by_rounds(make):
    truth = sample_labels()
    app = make(
        list(truth), labels=sample_label_names(), budget=80, target_accuracy=1, encoder="auto"
    )
    while app.project.train().state == "labelling":
        app.answer_all(truth.get, most=20)
    page = app.get("/auto-labels", label="delivery")
    confidences = [each["text"]["confidence"] for each in page]
    assert confidences == sorted(confidences)
    exported = {row["text"]: row["confidence"] for row in app.export()}
    assert confidences == [exported[each["text"]["text"]] for each in page]
    assert page[0]["text"]["text"] in app.find(min_confidence=confidences[0])
    assert {similar["source"] for each in page for similar in each["similar"]} == {"human"}
    corrected, skipped, *rest = (each["text"] for each in page)

    app.label(corrected["id"], "billing", ruling=True)
    app.call("POST", f"/texts/{skipped['id']}/skip")
    app.call("POST", "/accept", {"texts": {t["id"]: ["delivery"] for t in (corrected, *rest)}})
    assert app.get()["state"] == "finished"
    status = app.project.train()

    rows = {row["text"]: (row["label"], row["label_source"]) for row in app.export()}
    assert rows[corrected["text"]] == ("billing", "human")
    assert rows[skipped["text"]] == (None, None)
    assert {rows[text["text"]] for text in rest} == {("delivery", "accepted")}
    assert (status.state, status.asked) == ("finished", 80)
    for outlook in app.get("/export/outlook"):
        filled = len(app.export(include=outlook["include"], labelled_only=True))
        assert (outlook["filled_rows"], outlook["empty_rows"]) == (filled, 600 - filled)
    assert sum(app.get("/dashboard")["by_source"].values()) == 600


def test_with_several_labels_a_row_that_is_partly_right_is_an_error_to_expect(make):
    texts = [f"{word} {n}" for word in ("apples", "trains") for n in range(100)]
    app = make(texts, labels=["apples", "trains", "odd"], multi_label=True, budget=60, batch=20)
    coin = random.Random(0)  # "odd" cannot be learnt, so half of all guesses are partly wrong
    while question := app.project.ask():
        app.project.answer(question.id, [question.text.split()[0], *["odd"] * coin.randrange(2)])

    everything = app.get("/export/outlook")[-1]

    assert app.get()["estimate"] > 0.7
    assert 0.35 < everything["expected_errors"] / 140 < 0.8


def test_the_target_stops_the_loop_and_only_a_higher_one_resumes_it(make):
    truth = {f"{word} {word} {n}": word for word in ("apples", "trains") for n in range(200)}
    app = make(list(truth), labels=["apples", "trains"], target_accuracy=0.7)
    while app.project.train().state == "labelling":
        app.answer_all(truth.get, most=10)

    status = app.get()
    assert status["stop_reason"] == "target"
    assert status["lower_bound"] >= 0.7
    assert app.next() is None
    app.call("POST", "/bulk/label", {"filter": {"q": "apples"}, "labels": ["apples"]})
    assert app.project.train().stop_reason == "target"
    assert "must be above 0.7" in app.refusal("POST", "/resume", {"budget": 900})
    app.call("PATCH", "/settings", {"target_accuracy": 1})
    assert app.next() is not None


def test_finishing_early_and_carrying_on(make):
    app = make(numbered(30), labels=["x"], budget=2)

    assert app.project.train(finish=True).stop_reason == "user"
    assert app.next() is None
    app.call("POST", "/resume")
    assert len(app.answer_all(lambda text: "x")) == 2
    assert "must be above 2" in app.refusal("POST", "/resume")
    app.call("POST", "/resume", {"budget": 3})
    assert len(app.answer_all(lambda text: "x")) == 1


def test_none_of_these_is_learnt_like_a_label(make):
    texts = [f"{word} {word} {n}" for word in ("apples", "trains", "noise") for n in range(30)]
    app = make(texts, labels=["apples", "trains"], offer_none=True, budget=30)
    while question := app.project.ask():
        word = question.text.split()[0]
        app.project.answer(question.id, [] if word == "noise" else word)

    rows = app.export(include="all")

    assert [row["label"] for row in rows] == ["apples"] * 30 + ["trains"] * 30 + [None] * 30
    assert all(row["label_source"] for row in rows)
    assert len(app.find(label="None of these")) == 30


def test_a_project_is_renamed_archived_and_deleted(make, client):
    app, other = make(["secret words"], labels=["x"]), make(["other words"], name="other")
    assert app.find(q="words") == ["secret words"]

    assert "already a project" in app.refusal("PATCH", "", {"name": "OTHER"}, 409)
    app.call("PATCH", "", {"archived": True})
    assert "archived" in app.refusal("POST", "/next", status=409)
    app.call("PATCH", "", {"name": "old"})
    assert client.delete("/api/projects/old").status_code == 200

    assert client.get("/api/projects").json() == [{"name": "other", "archived": False}]
    assert other.find(q="words") == ["other words"]
