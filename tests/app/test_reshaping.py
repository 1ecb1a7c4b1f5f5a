import threading

import pytest

from fewlabel.projects import actions
from fewlabel.projects.reshaping import when_added
from fewlabel.projects.schema import open_store
from fewlabel.projects.scope import Handle


@pytest.fixture
def app(make):
    app = make(["a cost", "a fee", "a parcel", "left"], labels=["cost", "fee", "post"], budget=3)
    app.call("POST", f"/texts/{app.id_of('left')}/skip")
    app.answer_all({"a cost": "cost", "a fee": "fee", "a parcel": "post"}.get)
    return app


def keys(app):
    return {label["name"]: label["key"] for label in app.get("/labels")}


def test_renaming_to_a_name_in_use_offers_a_merge_and_makes_no_twin(app):
    refused = app.call("PATCH", app.label_path("cost"), {"name": " FEE"}, 409)

    assert refused["merge_into"] == "fee"
    app.call("POST", "/labels", {"name": "Fee"})
    assert "empty" in app.refusal("POST", "/labels", {"name": "\u200b"})
    assert list(keys(app)) == ["cost", "fee", "post"]


def test_a_merge_and_a_later_delete_are_undone_without_loss(app):
    merged = app.call("POST", app.label_path("cost") + "/merge", {"into": "fee"})
    assert app.labels() == ["fee", "fee", "post", None]
    deleted = app.call("DELETE", app.label_path("fee"))
    assert (app.labels(), app.get()["asked"]) == ([None, None, "post", None], 1)

    app.undo(merged)
    assert app.labels() == ["cost", None, "post", None]
    app.undo(deleted)
    assert (app.labels(), app.get()["asked"]) == (["cost", "fee", "post", None], 3)


def test_an_undo_that_would_make_twins_or_drop_answers_is_refused(app):
    deleted = app.call("DELETE", app.label_path("cost"))
    added = app.call("POST", "/labels", {"name": "Cost"})
    app.label(app.id_of("a cost"), "Cost")

    assert "two labels" in app.refusal("POST", f"/actions/{deleted['action']}/undo", status=409)
    assert "Texts are labelled" in app.refusal(
        "POST", f"/actions/{added['action']}/undo", status=409
    )
    assert app.labels()[0] == "Cost"


def test_splitting_asks_the_labels_texts_again_outside_the_budget(app):
    split = app.call("POST", app.label_path("post") + "/split", {"into": ["post", "courier"]})

    assert app.answer_all(lambda text: "courier") == ["a parcel"]
    assert (app.labels()[2], app.get()["asked"]) == ("courier", 3)
    app.undo(split)
    assert list(keys(app)) == ["cost", "fee", "post"]
    assert app.labels()[2] == "post"


def test_splitting_decides_no_tie_and_leaves_no_excluded_text_with_half_its_labels(make):
    pairs = [("tied", "x"), ("tied", "y"), ("excluded", "x|y"), *(("outvoted", c) for c in "xyy")]
    app = make([{"text": text, "label": label} for text, label in pairs], multi_label=True)
    app.call("POST", "/bulk/exclude", {"filter": {"q": "excluded"}})

    app.call("POST", app.label_path("x") + "/split", {"into": ["x1", "x2"]})
    app.call("POST", "/bulk/include", {"filter": {}})

    assert app.labels() == [None] * 3 + [["y"]] * 3
    assert sorted(app.answer_all(lambda text: "x1")) == ["excluded", "tied"]


def test_keys_stay_put_through_every_change(app):
    app.call("PUT", "/label-order", {"labels": ["post", "fee"]})
    app.call("PATCH", app.label_path("fee"), {"name": "charge", "colour": 7})
    app.call("DELETE", app.label_path("cost"))
    assert list(keys(app).items()) == [("post", "3"), ("charge", "2")]

    app.call("PATCH", app.label_path("post"), {"key": "2"})
    assert keys(app) == {"post": "2", "charge": "3"}
    assert "other than s and u" in app.refusal("PATCH", app.label_path("post"), {"key": "s"})


def test_a_codebook_carries_labels_to_another_project(app, make, tmp_path):
    described = {"description": "=Money, in or out", "keywords": ["price", "per cent"]}
    app.call("PATCH", app.label_path("fee"), described)
    (codebook := tmp_path / "codebook.csv").write_bytes(
        app.client.get(f"{app.url}/codebook").content
    )

    labels = make(["new"], name="other", codebook=codebook).get("/labels")

    assert [label["name"] for label in labels] == ["cost", "fee", "post"]
    assert described.items() <= labels[1].items()


def test_a_setting_is_undone_and_several_labels_cannot_be_turned_off_while_used(app):
    changed = app.call("PATCH", "/settings", {"multi_label": True, "budget": 9})
    both = app.label(app.id_of("a fee"), "cost", "fee")
    assert "several labels" in app.refusal("PATCH", "/settings", {"multi_label": False}, 409)

    app.undo(both)
    app.undo(changed)

    assert (app.get()["budget"], app.labels()[1]) == (3, "fee")


def test_undoing_never_leaves_several_labels_in_a_single_label_project(app):
    app.call("PATCH", "/settings", {"multi_label": True})
    app.label(app.id_of("a fee"), "cost", "fee")
    one = app.label(app.id_of("a fee"), "fee")
    app.call("PATCH", "/settings", {"multi_label": False})

    assert "several labels" in app.refusal("POST", f"/actions/{one['action']}/undo", status=409)
    assert app.labels()[1] == "fee"


def test_every_write_lands_while_a_label_is_deleted_and_rounds_run(make):
    rows = [{"text": f"old {n}", "label": "old"} for n in range(200)]
    app = make(rows + [{"text": f"new {n}"} for n in range(200)], labels=["kept"], budget=60)
    path, faults = app.label_path("old"), []

    def beside(work):
        def run():
            try:
                work()
            except BaseException as fault:
                faults.append(fault)

        thread = threading.Thread(target=run)
        thread.start()
        return thread

    threads = [beside(lambda: [app.project.train() for _ in range(3)])]
    asked = app.answer_all(lambda text: "kept", most=20)
    threads.append(beside(lambda: app.call("DELETE", path)))
    asked += app.answer_all(lambda text: "kept")
    for thread in threads:
        thread.join()

    assert faults == []
    assert sorted(app.find(source="human")) == sorted(asked)
    assert len(asked) == 60


@pytest.mark.parametrize("new", [["pears"], []], ids=["named", "none of these"])
def test_a_new_label_reopens_the_estimate_and_undoing_it_brings_that_back(make, new):
    truth = {f"{word} {word} {n}": word for word in ("apples", "trains") for n in range(200)}
    app = make(list(truth), labels=["apples", "trains"], target_accuracy=0.7)
    while (sure := app.project.train()).state == "labelling":
        app.answer_all(truth.get, most=10)

    if new:
        added = app.call("POST", "/labels", {"name": "pears"})
    else:
        added = app.call("PATCH", "/settings", {"offer_none": True})
    example = app.label(app.id_of(app.find(source="auto")[0]), *new)

    reopened = app.project.train()
    assert (sure.stop_reason, reopened.state) == ("target", "labelling")
    assert reopened.estimate is None
    app.undo(example)
    app.undo(added)
    assert app.project.train().stop_reason == "target"


def test_the_part_of_a_split_that_keeps_the_name_keeps_its_key_colour_and_place(app):
    app.call("PATCH", app.label_path("cost"), {"key": "c", "colour": 9})

    app.call("POST", app.label_path("cost") + "/split", {"into": ["price", "cost"]})

    assert list(keys(app).items()) == [("cost", "c"), ("fee", "2"), ("post", "3"), ("price", "1")]
    assert app.get("/labels")[0]["colour"] == 9


def test_a_label_that_an_undo_brings_back_is_itself_again(app):
    split = app.call("POST", app.label_path("post") + "/split", {"into": ["van", "bike"]})
    app.answer_all(lambda text: "van")
    deleted = app.call("DELETE", app.label_path("van"))

    app.undo(split)
    app.undo(deleted)

    assert app.labels()[2] == "van"
    app.call("POST", app.label_path("post") + "/merge", {"into": "van"})
    assert list(keys(app)) == ["cost", "fee", "van"]


@pytest.fixture
def split_app(make):
    """Its 20 apples came labelled in the file, and have just been split. Its budget is spent."""
    kinds = {"red apples": "apples", "green apples": "apples", "fast trains": "trains"}
    rows = [{"text": f"{words} {n}", "label": kinds[words]} for words in kinds for n in range(10)]
    app = make([*rows, {"text": "fast trains again"}], budget=1)
    app.answer_all(lambda text: "trains")
    app.call("POST", app.label_path("apples") + "/split", {"into": ["red", "green"]})
    app.project.train()
    return app


def test_split_texts_cost_no_budget_and_the_last_round_waits_for_them(split_app):
    assert len(split_app.answer_all(lambda text: text.split()[0])) == 20

    assert (split_app.get()["asked"], split_app.get()["state"]) == (1, "preparing")
    assert split_app.project.train().state == "finished"


def test_the_model_labels_the_split_texts_that_nobody_answered_again(split_app):
    split_app.answer_all(lambda text: text.split()[0], most=14)

    split_app.project.train(finish=True)

    assert split_app.labels(include="all")[:20] == ["red"] * 10 + ["green"] * 10


def test_a_label_that_comes_with_a_file_is_logged_as_new_and_can_be_undone(app):
    app.project.import_data(["a letter"], labels=["stamps"])

    (added,) = app.get("/actions")
    with Handle(open_store(), "work").read() as scope:
        assert list(when_added(scope).values()) == [added["id"]]
    app.undo({"action": added["id"]})
    assert list(keys(app)) == ["cost", "fee", "post"]


def test_an_old_change_can_still_be_found(app, monkeypatch):
    monkeypatch.setattr(actions, "PAGE", 2)
    merged = app.call("POST", app.label_path("cost") + "/merge", {"into": "fee"})
    for budget in (4, 5):
        app.call("PATCH", "/settings", {"budget": budget})

    assert [action["id"] for action in app.get("/actions", offset=2)] == [merged["action"]]
