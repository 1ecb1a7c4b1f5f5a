"""A job whose labels change as it goes, and the pages beyond the main path."""

import json
import re

from playwright.sync_api import expect

import fewlabel
from tests.support import sample_labels, wait_for, write_csv
from tests.support.browser import (
    assert_accessible,
    follow,
    next_page,
    press_and_wait,
    shown_text,
    unhurried_texts,
)

COMMON = ("delivery", "billing", "account")
SLIP = "Where is my parcel? The courier has not delivered it and the tracking is stuck."
FRUIT = ("apple", "pear")


def test_labels_are_discovered_merged_and_corrected(start_server, page, tmp_path):
    truth = {text: label for text, label in sample_labels().items() if label in COMMON}
    rare = [f"Do you sponsor {what}?" for what in ("marathons", "chess clubs", "school plays")]
    texts = [*truth, *rare, SLIP]
    file = write_csv(tmp_path / "inbox.csv", [("text",), *([text] for text in texts)])
    server = start_server("serve", file)
    home, toast = f"{server.url}/projects/inbox", page.locator("#toast")

    page.goto(server.first_page)
    page.get_by_label("Target").fill("100")
    page.get_by_role("button", name="Start labelling").click()
    keys, answered, asked = {}, {}, unhurried_texts(page, "inbox")
    while len(answered) < 90:
        text = next(asked)
        if text not in truth:
            press_and_wait(page, "ArrowRight")
            continue
        label = answered[text] = truth[text]
        press_and_wait(page, *([keys[label]] if label in keys else ["+", *label, "Enter"]))
        keys.setdefault(label, str(len(keys) + 1))

    follow(page.get_by_role("link", name="Browse"))
    expect(page.locator("[data-row]").first).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("SPONSOR")
    page.wait_for_url("**/browse?q=SPONSOR")  # the first letters find other texts
    expect(page.get_by_role("button", name="Label all 3 l", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    for key in ("l", "+", *"sponsoring", "Enter"):
        page.keyboard.press(key)
    expect(toast).to_contain_text("Labelled 3 texts sponsoring")
    page.goto(f"{home}/browse?q=courier+tracking+stuck")
    expect(page.locator("[data-row] > .text")).to_have_text([SLIP])
    expect(page.locator("[data-row]")).to_be_focused()
    page.keyboard.press(keys["account"])
    expect(toast).to_contain_text("Labelled a text account")

    follow(page.get_by_role("link", name="Labels", exact=True))
    follow(page.get_by_role("link", name="Edit billing"))
    assert_accessible(page)
    page.get_by_label("Name").fill("Account")
    page.keyboard.press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Merge").click()
    expect(toast).to_contain_text("Merged billing into account")
    expect(page.locator(".row .chip")).to_have_count(3)
    page.keyboard.press("u")
    expect(page.locator(".row .chip")).to_have_count(4)

    def disputed():
        page.goto(f"{home}/review/mistakes")
        return SLIP in page.locator("[data-row] > .text").all_text_contents()

    wait_for(disputed)
    assert_accessible(page)
    for _ in range(page.locator("[data-row] > .text").all_text_contents().index(SLIP)):
        page.keyboard.press("j")
    page.keyboard.press("m")
    expect(toast).to_contain_text("Labelled a text delivery")
    answered[SLIP] = "delivery"

    follow(page.get_by_role("link", name="Dashboard"))
    page.get_by_role("button", name="Finish now").click()
    expect(page.get_by_role("heading", name="Labelling is finished")).to_be_visible()
    follow(page.get_by_role("navigation").get_by_role("link", name="Export"))
    page.get_by_label("Format").select_option("jsonl")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download", exact=True).click()

    rows = [json.loads(line) for line in saved.value.path().read_text().splitlines()]
    assert {row["text"]: row["label"] for row in rows if row["label_source"] == "human"} == answered
    accepted = {row["text"]: row["label"] for row in rows if row["label_source"] == "accepted"}
    assert accepted == dict.fromkeys(rare, "sponsoring")
    auto = [row for row in rows if row["label_source"] == "auto"]
    assert sum(truth[row["text"]] == row["label"] for row in auto) >= 0.85 * len(auto) > 0


def test_every_page_is_accessible_and_fits_a_phone(start_server, new_page):
    project = fewlabel.Project("shop")
    long_name = "a name that goes on and on " * 5 + "x" * 60
    truth = {text: label.replace("billing", long_name) for text, label in sample_labels().items()}
    rows = [
        {"text": text, "label": label if number % 5 == 0 else None, "shop": "AB"[number % 2]}
        for number, (text, label) in enumerate(truth.items())
    ]
    rows.append({"text": rows[0]["text"], "label": long_name, long_name: "a disagreement"})
    project.import_data(rows, budget=30, target_accuracy=1)
    while question := project.ask():
        project.answer(question.id, truth[question.text])
        text_id = question.id
    server = start_server()
    server.wait_until("shop", "finished")
    home = f"{server.url}/projects/shop"
    wide, phone = new_page(), new_page(color_scheme="dark", viewport={"width": 375, "height": 740})

    wide.goto(f"{home}/explore")
    canvas = wide.locator(".map[data-drawn] canvas")
    box = canvas.bounding_box()
    wait_for(lambda: canvas.evaluate("canvas => canvas.width != 300"))
    wide.mouse.move(box["x"] + 12, box["y"] + 12)
    wide.mouse.down()
    wide.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] - 12)
    wide.mouse.up()
    expect(wide.locator("#selection")).to_contain_text(re.compile(r"[1-5]\d\d selected"))
    selected = wide.locator("#selection [role=status]").inner_text().split()[0]
    wide.get_by_role("link", name="Browse the selection").click()
    expect(wide.get_by_text(f"{selected} texts", exact=True)).to_be_visible()

    paths = ["", "/annotate", "/browse?q=parcel", f"/texts/{text_id}", "/explore?column=shop"]
    paths += [f"/review{tab}" for tab in ("", "/mistakes", "/confusion", "/disagreements")]
    paths += ["/labels", "/export", "/settings", "/compare", "/team", "/changes"]
    addresses = [home + path for path in paths] + [server.url + p for p in ("/", "/docs", "/lost")]
    for address in addresses:
        for page in (wide, phone):
            assert page.goto(address).status == (404 if address.endswith("lost") else 200)
            if address.endswith("annotate"):
                expect(page.get_by_text("The budget is spent")).to_be_visible()
            assert_accessible(page)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address

    wide.goto(f"{home}/review/confusion")
    cell = wide.locator(".matrix .right a").first
    count = cell.inner_text()
    cell.click()
    expect(wide.get_by_text(f"{count} texts", exact=True)).to_be_visible()


def test_settings_are_changed_and_a_file_is_added_midway(start_server, page, tmp_path):
    project = fewlabel.Project("shop")
    project.import_data([{"text": "one", "shop": "north"}], labels=["x"], encoder="none")
    server = start_server()
    more = write_csv(tmp_path / "more.csv", [("title", "body"), ("two", "and the longer rest")])

    page.goto(f"{server.url}/projects/shop/settings")
    page.get_by_label("Threshold").fill("90.1")
    page.get_by_label("none of these").check()
    page.get_by_label("shop").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("Changed the threshold")
    settings = project.settings
    assert (settings.threshold, settings.offer_none) == (0.901, True)
    assert settings.context_columns == ("shop",)

    with next_page(page):
        page.locator("input[type=file]").set_input_files(more)
    page.get_by_label("Text column").select_option("title")
    expect(page.locator("th", has_text="title")).to_contain_text("text")
    page.get_by_label("Also join").select_option("body")
    expect(page.get_by_label("Joined with")).to_have_value("body")
    page.get_by_role("button", name="Add to shop").click()
    seen = []
    for _ in range(2):
        seen.append(shown_text(page).split())
        press_and_wait(page, "0")

    assert sorted(seen) == [["one"], ["two", "and", "the", "longer", "rest"]]
    assert [(row["label"], row["label_source"]) for row in project.rows()] == [(None, "human")] * 2


def test_codebook_order_keywords_model_and_learners_from_the_pages(start_server, page, tmp_path):
    rows = [
        {"text": f"{w} {w}s {n}", "label": None if n % 2 else w} for w in FRUIT for n in range(20)
    ]
    project = fewlabel.Project("fruit")
    project.import_data(rows, encoder="none")
    home = f"{start_server().url}/projects/fruit"
    codebook = write_csv(tmp_path / "book.csv", [("name", "description"), ("fig", "Purple inside")])

    page.goto(f"{home}/labels")
    page.locator("input[type=file]").set_input_files(codebook)
    expect(page.get_by_text("Purple inside")).to_be_visible()
    page.get_by_role("button", name="Move fig up").click()
    expect(page.locator(".row .chip")).to_have_text(["apple", "fig", "pear"])
    follow(page.get_by_role("link", name="Edit pear"))
    page.get_by_role("button", name="Suggest keywords").click()
    page.get_by_role("button", name="+ pears").click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("Edited pear")
    assert (
        "pear,,pears"
        in page.request.get(home.replace("/projects", "/api/projects") + "/codebook").text()
    )

    page.goto(f"{home}/export")
    page.get_by_label("Format").select_option("jsonl")
    page.get_by_role("button", name="Finish now").click()
    expect(page.get_by_text("Labelling is not finished")).to_be_hidden()
    expect(page.get_by_label("Format")).to_have_value("jsonl")
    page.get_by_role("button", name="Prepare the model").click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download the model").click()
    assert fewlabel.load_model(saved.value.path()).predict(["pear pears"]) == ["pear"]

    page.goto(f"{home}/compare")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".row", has_text="the yardstick")).to_contain_text("100.0%")
    page.get_by_role("button", name="Use logistic").press("Enter")  # a redraw keeps the focus
    expect(page.locator("#toast")).to_contain_text("Changed the learner")
    assert project.settings.learner == "logistic"
