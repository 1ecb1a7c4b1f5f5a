"""Lists of texts, labels and changes: nothing typed is lost, and no key lands on the wrong row."""

import pytest
from playwright.sync_api import expect

import fewlabel
from tests.support.browser import (
    assert_accessible,
    next_page,
    press_and_wait,
    shown_text,
    slow_request,
)

TEXTS = [f"text number {number}" for number in range(26)]


@pytest.fixture
def project():
    project = fewlabel.Project("work")
    project.import_data(TEXTS, labels=["a", "b", "c"], encoder="none")
    return project


@pytest.fixture
def server(project, start_server):
    return start_server()


@pytest.fixture
def visit(server, page):
    return lambda path: page.goto(f"{server.url}/projects/work{path}")


def labels_of(project):
    return [row["label"] for row in project.rows(include="human")]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_slow_answer_leaves_the_focus_where_the_user_moved_it(project, server, visit, page):
    visit("/browse?q=number")
    rows, toast = page.locator("[data-row]"), page.locator("#toast")
    expect(rows.first).to_be_focused()
    expect(rows.first.locator("mark")).to_have_text("number")

    with slow_request(page, "**/browse?q=number") as wait_for_the_redraw:
        press(page, "1")
        wait_for_the_redraw()
        press(page, "j")
    expect(toast).to_contain_text("Labelled a text a")
    press(page, "2")
    expect(toast).to_contain_text("Labelled a text b")
    assert labels_of(project)[:3] == ["a", "b", None]

    for label in "ba":
        press(page, "u")
        expect(toast).to_have_text(f"Undone: Labelled a text {label}")
    assert not any(labels_of(project))

    press(page, "j", "o")
    page.wait_for_url("**/texts/*")
    page.get_by_label("Note").fill("half a thought")
    press(page, "Escape")
    page.get_by_role("button", name="Exclude").click()
    expect(page.locator(".log")).to_contain_text("You excluded it")
    expect(page.get_by_label("Note")).to_have_value("half a thought")
    page.get_by_role("button", name="Include").click()
    expect(toast).to_contain_text("Included 1 text")
    page.go_back()
    expect(rows.nth(2)).to_be_focused()

    server.kill()
    press(page, "/", "x")
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")


def test_keys_pressed_ahead_of_the_server_act_in_order_on_their_own_rows(project, visit, page):
    toast = page.locator("#toast")
    visit("/browse")
    with slow_request(page, "**/label"):
        press(page, "1", "2", "j", "1", "j", "3", "u")
    expect(toast).to_have_text("Undone: Labelled a text c")
    assert labels_of(project)[:3] == ["b", "a", None]

    visit("/browse?label=b&source=human")
    with slow_request(page, "**/label"):
        press(page, "1", "3", "u")  # the row leaves the list before the second key's turn
    expect(toast).to_have_text("Undone: Labelled a text a")

    visit("/labels")
    with slow_request(page, "**/label-order"):
        press(page, "J", "J", "J")
    expect(page.locator(".row .chip")).to_have_text(["b", "c", "a"])


def test_a_label_made_for_a_search_is_undone_after_its_texts(project, visit, page):
    toast = page.locator("#toast")
    visit("/browse?q=25")
    press(page, "/", "Escape")
    expect(page.get_by_label("Search")).to_have_value("25")

    press(page, "l", *"tyop", "Enter")
    expect(toast).to_contain_text("Labelled 1 text tyop")
    press(page, "u", "u")

    expect(toast).to_have_text("Undone: Added the label tyop")
    assert not any(labels_of(project))


def test_a_change_that_was_made_is_not_blamed_for_a_failed_redraw(project, visit, page):
    visit("/browse")
    page.route("**/browse", lambda redraw: redraw.abort(), times=1)

    press(page, "1")

    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_have_text("Undone: Labelled a text a")


def test_texts_are_asked_again_split_and_erased_by_keyboard(project, visit, page):
    toast = page.locator("#toast")
    visit("/annotate")
    skipped = shown_text(page)
    press_and_wait(page, "s")
    visit("")
    page.get_by_role("link", name="Skipped").press("Enter")
    page.wait_for_url("**/browse?source=skipped")
    page.get_by_role("button", name="Ask them again").press("Enter")
    expect(toast).to_contain_text("1 text")
    visit("/annotate")
    assert shown_text(page) == skipped
    press_and_wait(page, "2")

    visit("/labels")
    expect(page.locator("[data-row]").first).to_be_focused()
    press(page, "J")
    expect(page.locator(".row .chip")).to_have_text(["b", "a", "c"])
    press(page, "k", "e")
    page.wait_for_url("**/labels?edit=*")
    page.get_by_label("Split it").fill("b1, b2")
    press(page, "Enter")
    expect(toast).to_contain_text("Split b into b1, b2")
    visit("/annotate")
    assert shown_text(page) == skipped

    visit("/browse?q=25")
    page.get_by_role("button", name="Erase").press("Enter")
    assert_accessible(page)
    press(page, "Enter")  # a second Enter only cancels
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert len(labels_of(project)) == 26
    press(page, "Enter", "Shift+Tab", "Enter")
    expect(page.get_by_text("No text matches")).to_be_visible()
    assert [row["text"] for row in project.rows()] == TEXTS[:25]

    visit("/browse?offset=25")  # a page that is no longer there
    expect(page.locator("[data-row]")).to_have_count(25)


def test_a_project_is_changed_from_two_places_archived_and_deleted(project, server, visit, page):
    toast = page.locator("#toast")
    visit("/settings")
    for budget in range(100, 151):
        server.api.patch("/projects/work/settings", json={"budget": budget})
    page.get_by_label("Threshold").fill("90")
    press(page, "Enter")
    expect(toast).to_contain_text("Changed the threshold")
    assert (project.settings.budget, project.settings.threshold) == (150, 0.9)

    visit("/changes")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("button", name="Undo: Changed the budget")).to_have_count(2)

    visit("/settings")
    page.get_by_role("button", name="Archive").click()
    expect(toast).to_have_text("Archived the project")
    visit("/annotate")
    expect(page.get_by_role("heading", name="Labelling is paused")).to_be_visible()
    page.get_by_role("button", name="Restore").click()
    assert shown_text(page) in TEXTS

    visit("/settings")
    page.get_by_label("Name", exact=True).fill("done")
    with next_page(page):
        press(page, "Enter")
    expect(page.locator(".project-name")).to_have_text("done")
    page.get_by_role("button", name="Delete the project").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete the project").click()
    expect(toast).to_have_text("Deleted the project")
    assert server.api.get("/projects").json() == []
