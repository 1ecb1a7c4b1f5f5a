import json
import os
from importlib.metadata import version

import pytest

import fewlabel
from tests.support import sample_labels, write_csv
from tests.support.server import run

SIMULATED = ["human_labels", "dataset_accuracy", "model_accuracy", "estimate", "lower_bound"]
SIMULATED += ["auto_labels", "auto_accuracy", "stop_reason"]


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def succeeds(*arguments):
    done = run(*arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_import_train_export_and_predict(tmp_path):
    truth = sample_labels()
    rows = [(text, label if n % 3 == 0 else "") for n, (text, label) in enumerate(truth.items())]
    file = write_csv(tmp_path / "in.csv", [("Text", "LABEL"), *rows])
    new = write_csv(tmp_path / "new.csv", [("text",), ("I was charged twice on my card",), (" ",)])
    out, model = tmp_path / "out.jsonl", tmp_path / "shop.model"

    assert "600 rows" in succeeds("import", "shop", file, "--labels", 'other,"a, b"')
    assert "already imported" in succeeds("import", "shop", file)
    early = succeeds("export", "shop", out)
    assert "200 with a label" in early and "train --finish" in early
    assert "finished (user)" in succeeds("train", "shop", "--finish")
    assert succeeds("export", "shop", out, "--include", "all").endswith("600 with a label.\n")
    succeeds("export-model", "shop", model)

    exported = lines(out.read_text(encoding="utf-8"))
    assert sum(row["label"] == truth[row["Text"]] for row in exported) >= 0.9 * 600
    auto = [row for row in exported if row["label_source"] == "auto"]
    assert sum(row["label"] == truth[row["Text"]] for row in auto) >= 0.85 * len(auto)
    assert len(auto) >= 50
    assert fewlabel.Project("shop").labels[:2] == ["other", "a, b"]
    assert lines(succeeds("predict", model, new))[0]["label"] == "billing"
    assert "| delivery |" in succeeds("card", "shop")


def test_output_is_utf_8_whatever_the_code_page():
    fewlabel.Project("shop").import_data(["late"], labels=["配送"])

    card = run("card", "shop", env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="utf-8")

    assert "| 配送 |" in card.stdout


def test_the_release_is_printed():
    assert succeeds("--version").strip() == version("fewlabel")


def test_simulate_prints_an_object_a_round_and_compare_draws_a_plot(tmp_path):
    file = write_csv(tmp_path / "in.csv", [("text", "label"), *sample_labels().items()])
    options = ["--rows", 200, "--budget", 50, "--encoder", "none"]

    rounds = lines(succeeds("simulate", file, *options, "--json", "--out", tmp_path / "out.csv"))
    succeeds(
        "compare", file, *options, "--learners", "logistic,overlap", "--out", tmp_path / "p.svg"
    )

    assert [list(figures) for figures in rounds] == [SIMULATED] * 6
    assert [figures["human_labels"] for figures in rounds] == [0, 10, 20, 30, 40, 50]
    assert (rounds[-1]["stop_reason"], rounds[-1]["lower_bound"] is None) == ("budget", False)
    assert (tmp_path / "out.csv").exists()
    assert "overlap" in (tmp_path / "p.svg").read_text()
    assert fewlabel.list_projects() == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import", "p", "blank.csv"], "no text"),
        (["import", "p", "missing.csv"], "missing.csv"),
        (["import", "p", "good.csv", "--text", "body"], "body"),
        (["import", "p", "good.csv", "--threshold", "1.5"], "threshold"),
        (["import", "p", "good.csv", "--budget", "many"], "--budget"),
        (["import", "p", "good.csv", "--learner", "magic"], "magic"),
        (["import", "a/b", "good.csv"], "slash"),
        (["export", "nope", "out.csv"], "no project called 'nope'"),
        (["serve", "missing.csv"], "missing.csv"),
    ],
)
def test_bad_input_gets_one_sentence_and_leaves_nothing(tmp_path, arguments, cause):
    write_csv(tmp_path / "blank.csv", [("text", "n"), (" ", 1)])
    write_csv(tmp_path / "good.csv", [("text",), ("fine",)])

    done = run(*arguments, cwd=tmp_path)

    assert done.returncode != 0
    (sentence,) = done.stderr.splitlines()
    assert cause in sentence
    assert (done.stdout, fewlabel.list_projects()) == ("", [])
