"""Random walks through everything that can be undone."""

import random

import pytest
from sqlalchemy import select

from fewlabel.projects import tables, verdicts
from fewlabel.projects.schema import open_store
from fewlabel.projects.scope import Handle

WORDS, NAMES = ["apple", "train", "piano"], "abcde"


def random_change(app, rng, earlier):
    labels = app.get("/labels")
    label = f"/labels/{rng.choice(labels)['id'] if labels else 0}"
    chosen = {"labels": rng.sample(NAMES, rng.choice([0, 1, 1, 2]))}
    matching = {"filter": {"q": rng.choice(WORDS)}}
    if rng.random() < 0.3 and (question := app.next()):
        return "PUT", f"/texts/{question['id']}/label", chosen
    return rng.choice(
        [
            ("POST", "/labels", {"name": rng.choice(NAMES)}),
            ("PATCH", label, {"name": rng.choice(NAMES), "key": rng.choice("123")}),
            ("DELETE", label, None),
            ("POST", f"{label}/merge", {"into": rng.choice(NAMES)}),
            ("POST", f"{label}/split", {"into": rng.sample(NAMES, 2)}),
            ("POST", "/bulk/label", matching | chosen | {"replace": True}),
            ("POST", f"/bulk/{rng.choice(['exclude', 'include', 'ask-again'])}", matching),
            ("PATCH", "/settings", {"overlap_share": rng.random()}),
            ("POST", f"/actions/{rng.choice(earlier)}/undo", None),
        ]
    )


def what_shows(app):
    labels = [(label["name"], label["key"]) for label in app.get("/labels")]
    return app.export(), app.get()["asked"], labels


def stored(scope):
    found = scope.db.execute(select(tables.verdicts).order_by(tables.verdicts.c.text_id)).all()
    return found, scope.project.asked, scope.project.decided


@pytest.mark.parametrize("seed", [0, 1])
def test_undo_gives_back_what_was_there_and_verdicts_follow_from_histories(make, seed):
    rng, earlier = random.Random(seed), [0]
    rows = [{"text": f"{w} {n}", "label": None if n else "a"} for w in WORDS for n in range(6)]
    app = make(rows, labels=list(NAMES[:4]), multi_label=bool(seed))
    handle = Handle(open_store(), "work")

    for _ in range(40):
        method, path, body = random_change(app, rng, earlier)
        before = what_shows(app)
        response = app.client.request(method, app.url + path, json=body)
        assert response.status_code < 500
        if action := response.json().get("action"):
            earlier.append(action)
            if rng.random() < 0.4:
                app.undo(response.json())
                assert what_shows(app) == before
        with handle.write() as scope:
            kept, first = stored(scope), scope.project.first_id
            verdicts.settle(scope, range(first, first + len(rows)))
            assert stored(scope) == kept


@pytest.mark.parametrize("hidden_by", ["exclusion", "tie"])
def test_adding_a_label_cannot_be_undone_while_an_answer_that_does_not_show_has_it(make, hidden_by):
    app = make(["one"], labels=["x"])
    added = app.call("POST", "/labels", {"name": "y"})
    if hidden_by == "tie":
        app.project.import_data([{"text": "one", "label": label} for label in "xy"])
    else:
        app.label(app.id_of("one"), "y")
        app.call("POST", "/bulk/exclude", {"filter": {}})

    refusal = app.refusal("POST", f"/actions/{added['action']}/undo", status=409)

    assert "Texts are labelled 'y'" in refusal
