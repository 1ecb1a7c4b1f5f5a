import datetime
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient

import fewlabel
from fewlabel import api
from fewlabel.predictions import as_exported
from fewlabel.projects import vectors
from tests.support import sample_labels, write_csv

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_dataframe_goes_in_and_comes_back(library):
    columns = {"text": ["late", "lost", None], "floor": [3, 4, 5], "label": ["post", None, None]}
    project = fewlabel.Project("frames")
    project.import_data(library.DataFrame(columns | {"on": [datetime.date(2026, 1, 2)] * 3}))

    back = project.to_pandas() if library is pd else project.to_polars()

    assert list(back.columns) == ["text", "floor", "on", "label", "label_source", "confidence"]
    assert list(back["floor"]) == [3, 4, 5]
    assert (back["label"][0], back["on"][0], back["text"][1]) == ("post", "2026-01-02", "lost")


def test_a_series_and_a_named_index_are_understood():
    frame = pd.DataFrame({"body": ["late", "lost"]}, index=pd.Index(["a", "b"], name="ticket"))
    whole, column = fewlabel.Project("whole"), fewlabel.Project("column")

    whole.import_data(frame)
    column.import_data(frame["body"])

    assert [(row["ticket"], row["body"]) for row in whole.rows()] == [("a", "late"), ("b", "lost")]
    assert [row["text"] for row in column.rows()] == ["late", "lost"]


def test_numbers_among_texts_and_as_labels_are_taken_as_typed():
    project = fewlabel.Project("mixed")
    frame = pd.DataFrame({"text": ["late", 404, None], "floor": [1, 2, 3]})
    project.import_data(frame, labels=np.array([0, 1]), encoder="none")

    while question := project.ask():
        project.answer(np.int64(question.id), np.int64(question.text == "404"))

    rows = [(row["text"], row["floor"], row["label"]) for row in project.rows()]
    assert rows == [("late", 1, "0"), ("404", 2, "1"), (None, 3, None)]


def test_asking_encodes_the_start_of_each_import_and_the_rest_once_it_stops(monkeypatch):
    monkeypatch.setattr(api, "TEXTS_TO_START_WITH", 4)
    monkeypatch.setattr(vectors, "CHUNK", 4)
    project, texts = fewlabel.Project("months"), list(sample_labels())
    project.import_data(texts[:12], labels=["x", "y"], budget=2)
    project.answer(project.ask().id, "x")
    project.import_data(texts[12:24], budget=2)

    question = project.ask()
    assert project.status().encoded_texts == 8
    project.answer(question.id, "y")

    assert project.ask() is None
    assert (project.status().encoded_texts, project.status().state) == (24, "finished")


def test_a_saved_model_gives_the_confidences_of_an_export(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    pairs = list(sample_labels().items())[:60]
    rows = [(text, label if n % 2 else "") for n, (text, label) in enumerate(pairs)]
    write_csv(tmp_path / "in.csv", [("body", "label"), *rows])
    project = fewlabel.Project("shop")
    project.import_data("~/in.csv", encoder="none")
    project.export_model("~/shop.model")

    fewlabel.predict("~/shop.model", "~/in.csv", "~/out.jsonl", text="body")

    predicted = pd.read_json(tmp_path / "out.jsonl", lines=True, precise_float=True)["confidence"]
    exact = fewlabel.load_model("~/shop.model").predict_with_confidence(text for text, _ in pairs)
    assert list(predicted) == as_exported([confidence for _, confidence in exact]).tolist()
    assert list(predicted) != [round(confidence, 4) for _, confidence in exact]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (["a"], {"labels": "x,y"}, "list of names"),
        (["a"], {"budgte": 5}, "no setting called 'budgte'"),
        ({"text": ["a"]}, {}, "not a dict"),
        ([object()], {}, "Item 1"),
        ([("late", "post")], {}, "Item 1 is a tuple"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), {}, "text"),
    ],
)
def test_mistakes_are_named(data, options, cause):
    with pytest.raises(fewlabel.FewlabelError, match=cause):
        fewlabel.Project("p").import_data(data, **options)


def test_the_example_in_the_docs_runs(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    write_csv(
        tmp_path / "tickets.csv", [("text",), *([text] for text in list(sample_labels())[:80])]
    )
    typed = "billing\ndelivery\nreturns\n" * 20

    subprocess.run(
        [sys.executable, "-c", example], input=typed, text=True, cwd=tmp_path, check=True
    )

    labelled = pd.read_csv(tmp_path / "labelled.csv")
    assert (len(labelled), sum(labelled["label_source"] == "human")) == (80, 50)


def test_the_notebook_runs_and_shows_the_annotation_page():
    notebook = nbformat.read(ROOT / "examples/label_a_dataframe.ipynb", as_version=4)
    fetch = "import httpx; page = httpx.get(project.annotate().url); "
    fetch += "assert fewlabel.Project('notebook').annotate() == project.annotate(); "
    fetch += "print(page.status_code, page.headers['content-security-policy'])"
    notebook.cells.append(nbformat.v4.new_code_cell(fetch))

    NotebookClient(notebook, timeout=300).execute()

    assert "/projects/notebook/annotate" in notebook.cells[3].outputs[0].data["text/html"]
    assert re.match("200 .*frame-ancestors http://localhost", notebook.cells[-1].outputs[0].text)
    assert fewlabel.Project("notebook").status().human_labels >= 20
