import pytest
from playwright.sync_api import expect

import fewlabel
from tests.support.browser import assert_accessible, press_and_wait, shown_text, slow_request

MARKUP = "keep x <y and <b>ship</b> &amp; bill"


@pytest.fixture
def annotate(start_server, page):
    """Makes a project, and opens its annotation page."""

    def open_project(texts, labels, **settings):
        project = fewlabel.Project("work")
        project.import_data(texts, labels=labels, encoder="none", **settings)
        server = start_server()
        page.goto(f"{server.url}/projects/work/annotate")
        shown_text(page)
        return project, server

    return open_project


def given(project):
    return {row["text"]: row["label"] for row in project.rows(include="human", labelled_only=True)}


def numbered(count):
    return [f"text number {number}" for number in range(count)]


def test_thirty_labels_are_reached_by_typing_and_each_shown_key_sets_its_own(annotate, page):
    names = [f"c{number:02}" for number in range(1, 31)]
    project, _ = annotate(numbered(80), names, target_accuracy=1)
    wanted = {}

    for name in names:
        wanted[shown_text(page)] = name
        press_and_wait(page, *name, "Enter")
    project.train()
    press_and_wait(page, "ArrowRight")  # this text was chosen before that round
    assert_accessible(page)
    offered = page.locator(".choice:visible")
    before_the_slip = offered.all_inner_texts()
    press_and_wait(page, "1")
    press_and_wait(page, "ArrowLeft")
    assert offered.all_inner_texts() == before_the_slip
    for place in range(5):
        choice = offered.nth(place % offered.count())
        wanted[shown_text(page)] = choice.get_attribute("data-name")
        press_and_wait(page, choice.locator("kbd").inner_text())

    assert given(project) == wanted


def test_skip_undo_a_new_label_and_changing_a_recent_answer(annotate, page):
    project, server = annotate(numbered(20), ["yes", "no"])

    first = shown_text(page)
    press_and_wait(page, "1")
    press_and_wait(page, "u")
    assert (shown_text(page), given(project)) == (first, {})
    press_and_wait(page, "2")
    skipped = shown_text(page)
    press_and_wait(page, "s")
    third = shown_text(page)
    press_and_wait(page, *"dubious", "Enter")  # its u and s neither undo nor skip
    fourth = shown_text(page)
    press_and_wait(page, "3")
    waiting = shown_text(page)
    assert given(project) == {first: "no", third: "dubious", fourth: "dubious"}

    page.locator(".recent button").filter(has=page.get_by_text(first, exact=True)).click()
    expect(page.locator(".choice[aria-pressed=true]")).to_have_attribute("data-name", "no")
    press_and_wait(page, "1")

    assert given(project) == {first: "yes", third: "dubious", fourth: "dubious"}
    assert shown_text(page) == waiting != skipped
    assert server.status("work")["asked"] == 3
    expect(page.locator(".budget")).to_contain_text("3 of 500")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    assert_accessible(page)


def test_several_labels_are_switched_by_key_and_saved_with_enter(annotate, page):
    project, _ = annotate(numbered(5), ["a", "b", "c"], multi_label=True)

    first = shown_text(page)
    press_and_wait(page, "1", "2", "3", "2", "Enter")
    assert given(project) == {first: ["a", "c"]}
    press_and_wait(page, "u")
    press_and_wait(page, "1", "2", "Enter")  # an undone choice comes back, to be mended
    second = shown_text(page)
    expect(page.get_by_role("button", name="Save with no label")).to_be_visible()
    press_and_wait(page, "Enter")
    assert given(project) == {first: ["b", "c"], second: []}

    page.goto(page.url.replace("annotate", "browse?label=c&source=human"))
    expect(page.locator("[data-row]")).to_be_focused()
    with slow_request(page, "**/label"):
        page.keyboard.press("2")
        page.keyboard.press("1")
    expect(page.locator("[data-row] .chip")).to_have_text(["a", "c"])


def test_markup_is_shown_as_typed_on_every_screen(annotate, page):
    label = '<i>"it\'s"</i>'
    _, server = annotate([{"text": MARKUP, "<u>": MARKUP}], [label], context_columns=["<u>"])

    assert shown_text(page) == MARKUP
    expect(page.locator(".context dd")).to_have_text(MARKUP)
    press_and_wait(page, "1")
    expect(page.locator(".recent .excerpt")).to_have_text(MARKUP)
    page.goto(f"{server.url}/projects/work/browse")
    expect(page.locator("[data-row] .text")).to_have_text(MARKUP)
    page.keyboard.press("o")
    expect(page.locator("article > .text")).to_have_text(MARKUP)
    for path in ("", "/labels", "/explore", "/browse"):
        page.goto(f"{server.url}/projects/work{path}")
        expect(page.locator(".chip").first).to_have_text(label)
        assert page.locator("main b, main i, main u").count() == 0


def test_line_breaks_indents_and_direction_are_kept(annotate, page):
    letter, hebrew = "Hello,\n\n  two spaces\nBye", "הזמנתי USB חדש!"
    annotate([letter, hebrew], ["x"])
    seen = {}

    for _ in range(2):
        card = page.locator("#text")
        seen[card.inner_text()] = card.evaluate("card => getComputedStyle(card).direction")
        press_and_wait(page, "1")

    assert seen == {letter: "ltr", hebrew: "rtl"}


def test_two_browsers_get_different_texts_and_an_abandoned_one_returns(annotate, page, new_page):
    _, server = annotate(["one", "two"], ["x"])
    other = new_page()
    other.goto(page.url)
    abandoned = shown_text(other)
    assert abandoned != shown_text(page)

    press_and_wait(page, "1")
    expect(page.get_by_text("The last texts are on other screens")).to_be_visible()
    other.goto(server.url)

    assert shown_text(page) == abandoned


def test_every_wait_says_that_no_worker_runs_and_undo_still_works(start_server, page):
    fewlabel.Project("work").import_data(["one"], labels=["x"], encoder="none")
    home = f"{start_server('serve', '--no-worker').url}/projects/work"
    page.goto(f"{home}/annotate")
    shown_text(page)
    press_and_wait(page, "1")

    for path in ("", "/explore", "/export", "/annotate"):
        page.goto(home + path)
        expect(page.locator(".working")).to_have_text("Waiting for a worker to start")
    with slow_request(page, "**/annotate") as wait_for_the_poll:
        wait_for_the_poll()
        page.keyboard.press("u")

    assert shown_text(page) == "one"


def test_an_answer_outlives_a_dropped_connection_and_a_closed_page(annotate, page):
    project, server = annotate(numbered(5), ["yes", "no"])
    first = shown_text(page)

    server.kill()
    page.keyboard.press("2")
    expect(page.get_by_role("alert")).to_contain_text("Your answer is kept")
    assert_accessible(page)
    server.start()
    expect(page.locator("#text")).not_to_have_text(first)
    expect(page.locator("#alert")).to_be_empty()

    second, address = shown_text(page), page.url
    server.kill()
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("Your answer is kept")
    page.goto("about:blank")
    server.start()
    page.goto(address)

    assert shown_text(page) not in (first, second)
    assert given(project) == {first: "no", second: "yes"}


def test_a_flag_and_a_note_are_found_again(annotate, page):
    _, server = annotate(numbered(5), ["x"])
    text = shown_text(page)

    page.keyboard.press("!")
    page.keyboard.type("ask about 1 more")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_have_text("Flagged")
    page.goto(f"{server.url}/projects/work/browse?source=flagged")

    assert page.locator("[data-row] > p").all_text_contents() == [text, "ask about 1 more"]
    assert server.status("work")["asked"] == 0
