"""The whole job, against the real server, worker and encoder."""

import csv
import json
import re
from itertools import islice

from playwright.sync_api import expect

from tests.support import sample_label_names, sample_labels, write_csv
from tests.support.browser import (
    assert_accessible,
    follow,
    next_page,
    press_and_wait,
    shown_text,
    unhurried_texts,
)

BUDGET = 100


def download(page, format_title, include):
    page.get_by_label("Format").select_option(label=format_title)
    page.locator(f"[name=include][value={include}]").check()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download", exact=True).click()
    return saved.value.path().read_text(encoding="utf-8")


def test_a_file_goes_in_and_a_labelled_dataset_comes_out(start_server, page, tmp_path):
    truth, names = sample_labels(), sample_label_names()
    rows = [(f"T-{number:03}", text) for number, text in enumerate(truth)]
    file = write_csv(tmp_path / "tickets.csv", [("ticket", "message"), *rows])
    server = start_server()

    page.goto(server.url)
    assert_accessible(page)
    with next_page(page):
        page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("heading", name="600 rows")).to_be_visible()
    expect(page.get_by_label("Text column")).to_have_value("message")
    filled_in = [
        page.get_by_label(name).input_value() for name in ("Budget", "Threshold", "Target")
    ]
    assert filled_in == ["500", "85", "95"]
    assert_accessible(page)
    page.locator("[name=labels]").fill(", ".join(names))
    page.get_by_label("Budget").fill(str(BUDGET))
    page.get_by_label("Target").fill("100")
    page.get_by_role("button", name="Start labelling").click()

    answered = {}
    for text in islice(unhurried_texts(page, "tickets"), BUDGET):
        answered[text] = truth[text]
        press_and_wait(page, str(names.index(truth[text]) + 1))
    assert len(answered) == BUDGET
    expect(page.get_by_role("heading", name="The budget is spent")).to_be_visible()
    assert_accessible(page)
    status = server.status("tickets")
    assert (status["state"], status["stop_reason"]) == ("finished", "budget")
    assert status["encoded_texts"] == 600
    assert status["lower_bound"] < status["estimate"] < 1

    follow(page.get_by_role("link", name="Review auto-labels"))
    first = page.locator("[data-row]").first
    expect(first).to_be_focused()
    expect(first.locator(".similar li").first).to_be_visible()
    assert_accessible(page)
    corrected, was = (
        first.locator(".text").text_content(),
        first.locator(".standing .chip").inner_text(),
    )
    correction = next(name for name in names if name != was)
    page.keyboard.press(str(names.index(correction) + 1))
    expect(page.locator("#toast")).to_contain_text(f"Labelled a text {correction}")
    # A label that has no auto-label left gives way to the next.
    shown_label = page.locator(".side [aria-current] .chip").inner_text()
    accepted = page.locator("[data-row] > .text").all_text_contents()
    assert corrected not in accepted
    page.keyboard.press("a")
    expect(page.locator("#toast")).to_contain_text(f"Labelled {len(accepted)} text")

    follow(page.get_by_role("link", name="Export"))
    expect(page.get_by_text("600 rows filled, 0 empty")).to_be_visible()
    expect(page.get_by_text(re.compile(r"Expect about \d+ error")).first).to_be_visible()
    exported = [json.loads(line) for line in download(page, "JSONL", "all").splitlines()]
    assert [(row["ticket"], row["message"]) for row in exported] == rows
    by_source = {
        source: {row["message"]: row["label"] for row in exported if row["label_source"] == source}
        for source in ("human", "accepted", "auto", "guess")
    }
    assert by_source["human"] == answered | {corrected: correction}
    assert by_source["accepted"] == dict.fromkeys(accepted, shown_label)
    assert sum(map(len, by_source.values())) == 600
    auto = by_source["auto"]
    assert len(auto) >= 50
    assert sum(truth[text] == label for text, label in auto.items()) >= 0.85 * len(auto)
    assert all(row["confidence"] > 0.85 for row in exported if row["label_source"] == "auto")

    table = list(csv.DictReader(download(page, "CSV", "human").splitlines(keepends=True)))
    assert {row["label_source"] for row in table} == {"human", "accepted", ""}
    assert sum(bool(row["label"]) for row in table) == BUDGET + 1 + len(accepted)

    follow(page.get_by_role("link", name="Dashboard"))
    page.get_by_label("New budget").fill(str(BUDGET + 5))
    page.get_by_role("button", name="Carry on").click()
    assert shown_text(page) not in answered


def test_the_first_label_is_two_clicks_from_the_command(start_server, page, tmp_path):
    file = write_csv(tmp_path / "notes.csv", [("text", "label"), ("a", "x"), ("b", "y"), ("c", "")])
    server = start_server("serve", file)

    page.goto(server.first_page)
    page.get_by_role("button", name="Start labelling").click()
    assert shown_text(page) == "c"
    page.locator(".choice[data-name=y]").click()

    expect(page.get_by_role("heading", name="No text is left to ask")).to_be_visible()
    assert server.status("notes")["human_labels"] == 3
    assert file.exists()


def test_the_demo_opens_on_the_sample_with_no_label_given_away(start_server, page):
    server = start_server("demo")

    page.goto(server.first_page)

    assert shown_text(page) in sample_labels()
    assert server.status("sample")["human_labels"] == 0
    row = json.loads(server.api.get("/projects/sample/export").text.splitlines()[0])
    assert list(row) == ["text", "label", "label_source", "confidence"]
