import json

import pytest
from sqlalchemy import func, select

import fewlabel
from fewlabel import FewlabelError
from fewlabel.projects import importing, tables
from fewlabel.projects.schema import open_store
from tests.support import write_csv


def written(path, content):
    path.write_text(content, encoding="utf-8")
    return path


def stored(table):
    with open_store().read() as db:
        return db.scalar(select(func.count()).select_from(table))


def test_values_that_look_like_numbers_or_nothing_stay_as_typed(make, tmp_path):
    app = make(written(tmp_path / "a.csv", "text,label\n404,0\n007,1\nNA,None\n"))

    assert [(row["text"], row["label"]) for row in app.export()] == [
        ("404", "0"),
        ("007", "1"),
        ("NA", "None"),
    ]


def test_own_columns_come_back_with_their_types(make):
    row = {"ticket": "T-009", "floor": 3, "text": "lift is\0stuck", "tags": {"a": [1.5, None]}}

    assert make([row]).export() == [row | {"label": None, "label_source": None, "confidence": None}]


def test_blank_rows_are_counted_never_asked_and_still_exported(make):
    app = make(["one", "", "   ", "two"], labels=["x", "y"])

    assert sorted(app.answer_all(lambda text: "x")) == ["one", "two"]
    app.project.train()

    status = app.get()
    assert (status["rows"], status["empty_rows"], status["texts"]) == (4, 2, 2)
    exported = [(row["text"], row["label"]) for row in app.export(include="all")]
    assert exported == [("one", "x"), ("", None), ("   ", None), ("two", "x")]


def test_a_repeated_text_is_asked_once_and_each_row_exported_as_it_came(make):
    texts = ["box dented", "box dented", " box dented\n"]
    app = make(texts, labels=["damage"])

    assert app.answer_all(lambda text: "damage") == ["box dented"]
    assert [(row["text"], row["label"]) for row in app.export()] == [(t, "damage") for t in texts]


def test_the_same_file_twice_adds_nothing_and_says_so(make, tmp_path):
    file = write_csv(tmp_path / "a.csv", [("text", "kind"), ("one", "x"), ("two", "")])
    app = make(file)

    again = app.project.import_data(file, label="kind", budget=7)

    assert again.summary == "a.csv was already imported, so no rows were added; 1 text got a label."
    assert app.labels() == ["x", None]
    assert app.get()["budget"] == 7


def test_the_same_file_again_brings_back_no_label_that_was_renamed_or_deleted(make, tmp_path):
    file = write_csv(tmp_path / "a.csv", [("text", "label"), ("one", "x"), ("two", "y")])
    app = make(file)
    app.call("PATCH", app.label_path("x"), {"name": "z"})
    app.call("DELETE", app.label_path("y"))
    before = app.get("/actions")

    again = app.project.import_data(file)

    assert (again.labels, again.notes, app.labels()) == (["z"], [], ["z", None])
    assert app.get("/actions") == before


def test_the_same_file_again_brings_back_its_answers_once_they_were_undone(make):
    rows = [{"text": "one", "label": "x"}, {"text": "two", "label": "y"}]
    app = make(rows)
    app.undo({"action": app.get("/actions")[0]["id"]})
    app.label(app.id_of("two"), "x")

    again = app.project.import_data(rows)

    assert (again.already_imported, again.labelled_texts, app.labels()) == (True, 1, ["x", "x"])
    app.call("DELETE", app.label_path("y"))
    assert app.project.import_data(rows).labels == ["x"]


def test_a_second_label_column_is_imported_once_too(make):
    rows = [{"text": "one", "kind": "x"}]
    app = make(rows)
    app.project.import_data(rows, label="kind")
    app.call("PATCH", app.label_path("x"), {"name": "z"})

    assert app.project.import_data(rows, label="kind").labels == ["z"]


def test_an_erased_text_comes_back_with_its_file_only_if_all_of_it_was_erased(make):
    app = make(["one", "two"])

    app.call("POST", "/bulk/erase", {"filter": {"q": "one"}})
    assert app.project.import_data(["one", "two"]).already_imported
    app.call("POST", "/bulk/erase", {"filter": {"q": "two"}})
    app.project.import_data(["one", "two"])

    assert [row["text"] for row in app.export()] == ["one", "two"]


def test_a_workbook_is_the_same_file_whether_or_not_its_sheet_is_named(make, tmp_path):
    make(["one"], name="source").project.export(book := tmp_path / "a.xlsx")

    assert make(book).project.import_data(book, sheet="labels").already_imported


def test_a_label_column_of_another_name_comes_back_as_it_came(make):
    app = make([{"text": "one", "kind": "Post "}, {"text": "two", "kind": "post"}], label="kind")
    app.label(app.id_of("two"))

    assert [(row["kind"], row["label"]) for row in app.export()] == [
        ("Post ", "Post"),
        ("post", None),
    ]


def test_a_column_that_may_hold_labels_is_pointed_out_unless_the_user_chose(make):
    rows = [{"text": "one", "category": "post"}]

    assert [('"category" may hold labels' in note) for note in make(rows).report.notes] == [True]
    assert make(rows, name="other", label="").report.notes == []


def test_a_later_file_labels_a_skipped_text_but_not_an_excluded_one(make):
    app = make(["skipped", "excluded"], labels=["x"])
    app.call("POST", f"/texts/{app.id_of('skipped')}/skip")
    app.call("POST", "/bulk/exclude", {"filter": {"q": "excluded"}})

    report = app.project.import_data([{"text": t, "label": "x"} for t in ("skipped", "excluded")])

    assert (app.labels()[:2], report.notes) == (["x", None], [])


def test_duplicates_whose_labels_conflict_go_by_majority_and_a_tie_has_none(make):
    pairs = [("a", "x"), ("a", "y"), ("b", "x"), ("b", "Y "), ("b", "y"), ("c", "x"), ("c", "x")]
    app = make([{"text": text, "label": label} for text, label in pairs])

    assert (app.report.conflicting_texts, app.report.labelled_texts) == (2, 2)
    assert app.labels() == [None, None, "y", "y", "y", "x", "x"]
    assert app.get("/actions")[0]["summary"] == "Imported answers to 3 texts from list.jsonl"
    tie, _ = app.get("/disagreements")
    app.label(tie["text"]["id"], "x", ruling=True)
    assert app.labels()[:2] == ["x", "x"]
    assert [each["text"]["text"] for each in app.get("/disagreements")] == ["b"]


def test_adding_a_file_keeps_all_work_and_reopens_the_loop(make):
    app = make(["one", "two"], labels=["x", "y"], budget=2)
    app.answer_all(lambda text: "x")
    assert app.project.train().state == "finished"

    more = [{"text": "one", "label": "y"}, {"text": "three", "label": "Z"}, {"text": "four"}]
    report = app.project.import_data(more)

    assert any("project's answers were kept" in note for note in report.notes)
    assert app.labels(include="human") == ["x", "x", "x", "Z", None]
    assert app.get()["state"] == "labelling"
    assert app.next()["text"] == "four"
    second = app.get("/imports")[1]["id"]
    assert app.find(import_id=second) == ["one", "three", "four"]
    assert [row["text"] for row in app.export(import_id=second)] == ["one", "three", "four"]


def test_one_column_of_an_export_holds_the_texts_of_every_file(make, tmp_path):
    app = make([{"text": "one"}])
    app.project.import_data([{"Text": "two", "label": "x"}])

    app.project.export(out := tmp_path / "out.csv")

    assert [(row["text"], row.get("Text")) for row in app.export()] == [
        ("one", None),
        ("two", "two"),
    ]
    assert make(out, name="again").find(label="x") == ["two"]


@pytest.mark.parametrize("existing", [False, True])
def test_a_fault_in_the_last_row_leaves_nothing(make, tmp_path, monkeypatch, existing):
    monkeypatch.setattr(importing, "ROWS_PER_TRANSACTION", 3)
    if existing:
        make(["kept"])
    rows = [(f"k{number}", f"text {number}", "new") for number in (*range(10), 7)]
    file = write_csv(tmp_path / "a.csv", [("id", "text", "label"), *rows])

    with pytest.raises(FewlabelError, match="k7"):
        fewlabel.Project("work").import_data(file, id="id")

    left = [stored(table) for table in (tables.projects, tables.texts, tables.rows)]
    assert left == [int(existing)] * 3
    assert stored(tables.labels) == stored(tables.answers) == 0


def test_a_bad_setting_at_the_last_step_leaves_no_label_or_answer(make):
    app = make(["kept"])

    with pytest.raises(FewlabelError, match="no column called 'nope'"):
        app.project.import_data([{"text": "new", "label": "x"}], context_columns=["nope"])

    assert (app.get()["texts"], app.get("/labels"), app.get("/actions")) == (1, [], [])
    assert stored(tables.answers) == stored(tables.verdicts) == stored(tables.labels) == 0


def test_our_own_export_keeps_the_models_labels_apart(make, tmp_path):
    rows = [
        {"text": "a", "label": "x", "label_source": "human", "confidence": None},
        {"text": "b", "label": "y", "label_source": "accepted", "confidence": None},
        {"text": "c", "label": "x", "label_source": "auto", "confidence": 0.9312},
        {"text": "d", "label": "y", "label_source": "guess", "confidence": 0.6},
        {"text": "e", "label": None, "label_source": None, "confidence": None},
    ]
    app = make(written(tmp_path / "out.jsonl", "\n".join(map(json.dumps, rows))))

    assert app.export(include="all") == rows
    assert app.labels(include="human") == ["x", "y", None, None, None]
    assert sorted(app.answer_all(lambda text: "x")) == ["c", "d", "e"]


@pytest.mark.parametrize("extension", ["csv", "jsonl", "xlsx", "parquet"])
def test_two_labels_of_one_text_survive_an_export_and_an_import(make, tmp_path, extension):
    app = make(["箱子破了", "没标"], labels=["配送", "返金"], multi_label=True)
    app.label(app.id_of("箱子破了"), "配送", "返金")

    app.project.export(out := tmp_path / f"out.{extension}")

    again = make(out, name="again")
    assert again.labels() == [["配送", "返金"], None]
    assert again.project.labels == ["配送", "返金"]


def test_peoples_votes_are_imported_and_exported(make, tmp_path):
    votes = [("a", "p1", "x"), ("a", "p2", "x"), ("a", "p3", "y"), ("b", "p1", "y")]
    app = make(write_csv(tmp_path / "votes.csv", [("text", "annotator", "label"), *votes]))

    exported = app.export(votes=True)

    assert [row["label"] for row in exported] == ["x", "y"]
    assert [(r["text"], v["person"], *v["labels"]) for r in exported for v in r["votes"]] == votes


def test_a_small_budget_for_many_labels_is_pointed_out(make):
    app = make(["one"], labels=[f"c{number}" for number in range(20)], budget=100)

    assert any("small for 20 labels" in note for note in app.report.notes)


def test_a_file_is_uploaded_previewed_and_imported_through_the_api(client):
    sent = client.post("/api/uploads?file_name=../a.csv", content=b"body;kind\nlate, cold;bad\n")
    upload = sent.json()["upload"]
    preview = client.get(f"/api/uploads/{upload}?label=kind").json()
    assert (preview["text_columns"], preview["labels"]) == (["body"], {"bad": 1})

    wanted = {"name": "Food & drink?", "upload": upload, "text": ["body"], "label": "kind"}
    refused = client.post("/api/projects", json=wanted | {"settings": {"threshold": 1.5}})
    assert (refused.status_code, client.get("/api/projects").json()) == (422, [])
    assert "threshold must be above 0 and below 1" in refused.json()["detail"]
    assert client.post("/api/projects", json=wanted).json()["labelled_texts"] == 1
    assert client.get("/api/projects/food%20&%20drink%3F").json()["human_labels"] == 1
    assert client.get(f"/api/uploads/{upload}").status_code == 404


def test_a_form_is_not_taken_for_the_file_in_it(client):
    sent = client.post("/api/uploads?file_name=a.csv", files={"file": b"text\nlate\n"})

    assert (sent.status_code, "--data-binary" in sent.json()["detail"]) == (422, True)
