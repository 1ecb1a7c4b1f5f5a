import random
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from fewlabel.projects import mix_ups, vectors
from fewlabel.projects.schema import open_store
from fewlabel.projects.scope import Handle
from fewlabel.projects.tables import ID_SPAN
from fewlabel.worker.jobs import record_failure
from fewlabel.worker.planning import Job
from tests.support import sample_labels, wait_for

TEXTS = [
    "The parcel is late",
    "Late fee, again?",
    "Café fermé",
    "外卖送得太慢了",
    "卖外套",
    "50% off_peak",
    "आज का दिन",
    "दान देना",
    "مَرْحَبًا بكم",
]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("LATE", [0, 1]),
        ("parc late", [0]),
        ('"is late"', [0]),
        ('"late is"', []),
        ("“late is”", []),
        ("दिन", [6]),
        ("مرحبا", [8]),
        ("cafe", [2]),
        ("外卖", [3]),
        ("慢", [3]),
        ("50% peak", [5]),
        ("late' OR \"x* -- & | ! : \\ (", []),
        ("?!", []),
    ],
)
def test_search_finds_words_their_starts_and_phrases(make, query, found):
    assert make(TEXTS).find(q=query) == [TEXTS[place] for place in found]


def test_filters_combine_and_a_bulk_label_spares_peoples_own(make):
    rows = [{"text": f"late {n}", "shop": ("North", "south")[n % 2], "floor": n} for n in range(6)]
    app = make(rows, labels=["x", "y"])
    app.label(app.id_of("late 0"), "y")
    wanted = {"q": "late", "column": "shop", "value": "north"}
    assert app.find(column="floor", value="3") == ["late 3"]

    bulk = app.call("POST", "/bulk/label", {"filter": wanted, "labels": ["x"]})
    assert app.labels() == ["y", None, "x", None, "x", None]
    assert app.find(label="x", source="accepted") == ["late 2", "late 4"]
    replaced = app.call("POST", "/bulk/label", {"filter": wanted, "labels": ["x"], "replace": True})
    assert app.labels()[0] == "x"
    app.undo(replaced)
    app.undo(bulk)

    assert app.labels() == ["y", None, None, None, None, None]


def test_a_filter_that_is_half_filled_in_changes_nothing(make):
    app = make([{"text": "one", "shop": "north"}, {"text": "two", "shop": ""}], labels=["x"])

    for wanted in ({"column": "shop", "value": ""}, {"value": "north"}):
        assert "both" in app.refusal("POST", "/bulk/label", {"filter": wanted, "labels": ["x"]})
        assert "both" in app.refusal("POST", "/bulk/erase", {"filter": wanted})
    for wanted in ({}, {"q": " ", "label": ""}):
        assert "delete the project" in app.refusal("POST", "/bulk/erase", {"filter": wanted})

    assert app.labels() == [None, None]


def test_including_takes_the_excluded_texts_that_match(make):
    app = make(["late one", "late two", "lost"], labels=["x"])
    app.label(late := app.id_of("late one"), "x")
    app.call("POST", "/bulk/exclude", {"filter": {"ids": [late, app.id_of("lost")]}})
    app.call("POST", "/bulk/ask-again", {"filter": {"ids": [late]}})

    done = app.call("POST", "/bulk/include", {"filter": {"q": "late"}})

    assert (done["summary"], app.find(source="excluded")) == ("Included 1 text", ["lost"])
    assert app.labels() == ["x", None, None]


def test_asking_again_takes_only_the_skipped_texts_that_match(make):
    app = make(["late one", "late two", "late three", "lost"], labels=["x"])
    app.label(app.id_of("late one"), "x")
    for text in ("late two", "lost"):
        app.project.skip(app.id_of(text))

    done = app.call("POST", "/bulk/ask-again", {"filter": {"q": "late"}})

    assert (done["summary"], app.find(source="skipped")) == ("Reopened 1 text", ["lost"])
    assert (app.labels()[0], app.next()["text"]) == ("x", "late two")


def test_more_like_this_goes_by_meaning(make):
    texts = ["My parcel never arrived", "The delivery has not come", "I forgot my password"]
    app = make([*texts, "Cannot log in", "Is this shirt made of cotton?"], encoder="auto")
    app.project.train()

    assert app.find(like=app.id_of(texts[0]))[0] == texts[1]
    assert app.find(like=app.id_of(texts[2]))[0] == "Cannot log in"


def test_without_vectors_more_like_this_goes_by_the_rarer_words(make):
    usual = [f"it is in the {place}" for place in ("box", "van", "shop", "post", "bin", "hall")]
    app = make(["it is in the kettle drawer", *usual, "kettle drawer broke"])

    assert app.find(like=app.id_of("it is in the kettle drawer"))[0] == "kettle drawer broke"


def test_excluded_texts_are_not_asked_or_labelled_and_skipped_ones_come_back(make):
    app = make(["keep one", "keep two", "drop three"], labels=["x"])
    app.call("POST", "/bulk/exclude", {"filter": {"q": "drop"}})
    app.call("POST", f"/texts/{app.id_of('keep two')}/skip")

    assert app.answer_all(lambda text: "x") == ["keep one"]
    app.project.train()
    assert app.export(include="all")[2]["label_source"] is None
    app.call("POST", "/bulk/ask-again", {"filter": {"source": "skipped"}})
    app.call("POST", "/bulk/include", {"filter": {"source": "excluded"}})

    assert app.answer_all(lambda text: "x") == ["keep two", "drop three"]


def test_an_erased_text_leaves_no_trace(make, home, either_database):
    secret = "my passphrase is xylophonequartz"
    rows = [
        {"text": secret, "who": "zanzibarwombat"},
        *({"text": t} for t in list(sample_labels())[:20]),
    ]
    app = make(rows, labels=["x", "y"], encoder="auto")
    app.project.train()
    text_id = app.id_of(secret)
    app.label(text_id, "x")
    app.call("PUT", f"/texts/{text_id}/note", {"note": "marmaladegiraffe"})
    record_failure(open_store(), Job("id", "round", text_id // ID_SPAN), f"KeyError: {secret}")
    assert app.find(q="xylophone") == [secret]

    app.call("POST", "/bulk/erase", {"filter": {"ids": [text_id]}})

    assert (app.find(q="xylophone"), len(app.export()), app.get()["texts"]) == ([], 20, 20)
    assert (app.get()["rows"], app.get()["failure"]) == (20, None)
    assert "erased" in app.refusal("GET", f"/texts/{text_id}", status=404)
    assert app.project.train().human_labels == 0
    assert len(app.answer_all(lambda text: "y")) == 20
    with Handle(open_store(), "work").read() as scope:
        assert not vectors.open_vectors(scope).of(np.array([0])).any()
    on_disk = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    for word in (b"ylophonequartz", b"zanzibarwombat", b"marmaladegiraffe"):
        assert word not in on_disk


@pytest.mark.parametrize("either_database", ["sqlite"], indirect=True)
def test_rows_that_moved_inside_the_file_or_are_being_read_leave_no_trace(make, home):
    app, size = make(["first"]), random.Random(0)
    make([f"{n:0100}" for n in range(200)], name="newer")  # so the rest go into the file's middle
    texts = [f"{('kept', 'secret')[n % 2]} {n} {'x' * size.randrange(400)}" for n in range(1000)]
    app.project.import_data(texts)

    with ThreadPoolExecutor(1) as threads, Handle(open_store(), "work").read():  # as an export
        erasing = threads.submit(app.call, "POST", "/bulk/erase", {"filter": {"q": "secret"}})
        wait_for(lambda: app.get()["texts"] == 501)
        assert not wait([erasing], 1).done

    assert erasing.result()["summary"] == "Erased 500 texts"
    assert not any(b"secret" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_copies_of_vectors_go_once_their_project_has(make, home):
    kept, deleted = (make(["one"], name, encoder="auto").project for name in ("kept", "deleted"))
    kept.train()
    own = set((home / "vectors").iterdir())
    deleted.train()
    (other,) = set((home / "vectors").iterdir()) - own

    deleted.delete()
    assert not other.exists()
    other.touch()  # as on another machine
    vectors.drop_stale_copies(open_store())

    assert set((home / "vectors").iterdir()) == own


def test_a_wrong_answer_is_disputed_until_someone_looks_again(make):
    rows = [{"text": f"{w} {w} {n}", "label": w} for w in ("apples", "trains") for n in range(40)]
    rows[3]["label"] = "trains"
    app = make([*rows, {"text": "apples again"}])
    app.project.train()

    (dispute,) = app.get("/disputes")
    assert (dispute["text"]["text"], dispute["model_labels"]) == ("apples apples 3", ["apples"])
    assert app.get("/confusion") == {"labels": ["apples", "trains"], "counts": [[39, 0], [1, 40]]}
    assert app.find(label="trains", mistaken_for="apples") == ["apples apples 3"]
    app.label(dispute["text"]["id"], "trains", ruling=True)
    app.project.train()
    assert app.get("/disputes") == []


def test_the_first_label_of_a_skipped_text_can_be_disputed(make):
    rows = [{"text": f"{w} {w} {n}", "label": w} for w in ("apples", "trains") for n in range(40)]
    app = make([*rows, {"text": "apples apples again"}])
    skipped = app.id_of("apples apples again")
    app.project.skip(skipped)
    app.label(skipped, "trains", ruling=True)
    app.project.train()

    assert [dispute["text"]["id"] for dispute in app.get("/disputes")] == [skipped]


def test_labels_that_go_together_are_not_mixed_up(make):
    sets = (["apples", "pears"], ["trains"])
    rows = [{"text": f"{' '.join(s * 2)} {n}", "label": s} for s in sets for n in range(30)]
    app = make([*rows, {"text": "apples again"}])
    app.project.train()

    assert app.get("/confusion")["counts"] == [[30, 0, 0], [0, 30, 0], [0, 0, 30]]
    assert app.find(label="apples", mistaken_for="pears") == []
    assert len(app.find(mistaken_for="pears")) == 30


@pytest.mark.parametrize(
    ("given", "guessed", "cells"),
    [
        ((1, 2), (1, 3), [(1, 1), (2, 3)]),
        ((1, 2), (1,), [(1, 1), (2, None)]),
        ((1,), (1, 3), [(1, 1), (None, 3)]),
        ((), (), [(None, None)]),
    ],
)
def test_a_missed_label_was_taken_for_an_added_one_or_for_none(given, guessed, cells):
    assert mix_ups.cells(given, guessed) == cells
