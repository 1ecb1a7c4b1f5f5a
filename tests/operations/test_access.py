"""Every route of the app, as people who should not get in."""

import re

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select

import fewlabel
from fewlabel.errors import FewlabelError
from fewlabel.projects import tables
from fewlabel.projects.scope import Handle
from fewlabel.web.site import Site
from tests.operations import helpers
from tests.operations.helpers import ok, tickets

# Written out here, and not read from the routes, so that opening a route takes two changes.
FOR_STRANGERS = {
    "GET /health",
    "GET /sign-in",
    "POST /sign-in",
    "GET /join/{secret}",
    "POST /join/{secret}",
}
FOR_ANY_ACCOUNT = FOR_STRANGERS | {
    "GET /",
    "GET /account",
    "GET /docs",
    "GET /openapi.json",
    "POST /sign-out",
    "GET /api/projects",
    "GET /api/tokens",
    "POST /api/tokens",
    "DELETE /api/tokens/{token_id}",
    "PUT /api/password",
}
FOR_ANNOTATORS = FOR_ANY_ACCOUNT | {
    "GET /projects/{name}",
    "GET /projects/{name}/annotate",
    "POST /projects/{name}/annotate",
    "GET /api/projects/{name}",
    "GET /api/projects/{name}/labels",
    "POST /api/projects/{name}/next",
    "PUT /api/projects/{name}/texts/{text_id}/label",
    "POST /api/projects/{name}/texts/{text_id}/skip",
    "PUT /api/projects/{name}/texts/{text_id}/note",
    "POST /api/projects/{name}/actions/{action_id}/undo",
}
SECRET = "a private matter"
PAGE = {"accept": "text/html"}


@pytest.fixture
def known(owner):
    """Real values for the routes' parameters, so that no refusal is merely a miss."""
    helpers.create_project(owner, "private", f"text\n{SECRET}\n".encode())
    question = ok(owner.post("projects/private/next"))
    done = ok(helpers.answer(owner, "private", question, "billing"))
    ok(owner.post("projects/private/invitations", json={}))
    ok(owner.post("tokens", json={"name": SECRET}))
    return {
        "name": "private",
        "text_id": question["id"],
        "action_id": done["action"],
        "label_id": ok(owner.get("projects/private/labels"))[0]["id"],
        "invitation_id": ok(owner.get("projects/private/team"))["invitations"][0]["id"],
        "token_id": ok(owner.get("tokens"))[0]["id"],
        "upload": helpers.upload(owner, f"text\n{SECRET}\n".encode()),
        "person_id": 1,
        "secret": "not-an-invitation",
        "kind": "map",
        "mark": "exclude",
    }


def routes_of(app):
    found = [route for route in iter_route_contexts(app.asgi.routes) if route.path != "/static"]
    return {f"{method} {route.path}" for route in found for method in route.methods}


def everything_stored(app):
    kept = set(tables.metadata.sorted_tables) - {tables.sign_in_attempts}
    with app.store.read() as db:
        return {table.name: db.execute(select(table)).all() for table in kept}


@pytest.mark.parametrize(
    ("member_of", "open_routes", "refusals"),
    [
        (None, FOR_STRANGERS, {401}),
        ("shop", FOR_ANY_ACCOUNT, {403, 404}),
        ("private", FOR_ANNOTATORS, {403}),
    ],
    ids=["stranger", "annotator of another project", "annotator of this one"],
)
def test_no_route_shows_or_changes_what_it_should_not(
    app, owner, known, member_of, open_routes, refusals
):
    visitor = app.invited(owner, member_of, "bo") if member_of else app.visitor()
    before, routes = everything_stored(app), routes_of(app)
    assert open_routes < routes

    for route in sorted(routes - {"POST /sign-out"}):
        method, path = route.split()
        address = app.url + path.format(**known)
        response = visitor.request(method, address, json={})
        as_page = visitor.request(method, address, json={}, headers=PAGE)

        assert SECRET not in response.text + as_page.text, route
        assert max(response.status_code, as_page.status_code) < 500, route
        if route not in open_routes:
            assert response.status_code in refusals, route
            assert as_page.status_code in refusals | ({303} if not member_of else set()), route
    assert everything_stored(app) == before


def test_to_an_outsider_a_project_is_like_one_that_does_not_exist(app, owner, known):
    outsider = app.invited(owner, "shop", "bo")

    real, invented = (outsider.get(f"projects/{name}") for name in ("private", "unknown"))

    assert (real.status_code, real.text) == (404, invented.text.replace("unknown", "private"))
    assert [project["name"] for project in ok(outsider.get("projects"))] == ["shop"]


@pytest.mark.parametrize("member_of", ["private", "shop"])
def test_an_annotator_reaches_no_text_or_answer_that_was_not_theirs(app, owner, known, member_of):
    visitor, text = app.invited(owner, member_of, "bo"), known["text_id"]
    before, page = everything_stored(app), f"{app.url}/projects/{member_of}/annotate"
    steps = [
        {"do": "edit", "id": text},
        {"do": "skip", "id": text},
        {"do": "answer", "id": text, "labels": ["returns"]},
        {"do": "undo", "id": known["action_id"]},
        {"do": "next", "labels": ["a new label"], "create": True},
    ]
    ruling = {"labels": ["returns"], "ruling": True}

    responses = [
        *(visitor.post(page, json=step | {"screen": "a"}) for step in steps),
        visitor.put(f"projects/{member_of}/texts/{text}/label", json=ruling),
        visitor.put(f"projects/{member_of}/texts/{text}/note", json={"note": "seen"}),
    ]

    assert {response.status_code for response in responses} <= {403, 404}
    assert everything_stored(app) == before


def test_an_owner_reaches_nothing_of_another_project_through_their_own(app, owner, known):
    visitor = app.invited(owner, "shop", "bo", "owner")
    before = everything_stored(app)
    foreign = re.compile(r"\{(text|action|label|invitation)_id\}")

    for route in filter(foreign.search, routes_of(app)):
        method, path = route.split()
        address = app.url + path.format(**known | {"name": "shop"})
        bodies = ({}, {"labels": ["returns"]}, {"into": "returns"}, {"into": ["a", "b"]})
        statuses = {visitor.request(method, address, json=body).status_code for body in bodies}

        assert statuses - {422} == {404}, route
    assert everything_stored(app) == before


def test_a_route_that_nobody_opened_is_closed_even_to_an_owner(app, owner):
    app.asgi.get("/api/new")(lambda: SECRET)

    assert owner.get("new").status_code == 403


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8750", 200),
        ("[::1]:8750", 200),
        ("rebound.invalid", 400),
        ("localhost.rebound.invalid", 400),
        ("127.0.0.1.rebound.invalid:8750", 400),
        ("[", 400),
    ],
)
def test_on_loopback_only_loopback_host_names_are_answered(app, host, status):
    assert app.visitor().get("projects", headers={"host": host}).status_code == status


@pytest.mark.parametrize(
    "header", ["Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"]
)
def test_what_comes_through_a_proxy_is_refused_until_there_is_an_account(app, header):
    through_proxy = {header: "127.0.0.1"}

    refused = app.visitor().get("projects", headers=through_proxy)

    assert (refused.status_code, "fewlabel user add" in refused.json()["detail"]) == (403, True)
    fewlabel.add_user("ada", helpers.PASSWORD)
    assert ok(helpers.App().signed_in("ada").get("projects", headers=through_proxy)) == []


def test_why_a_job_failed_is_for_owners_only(app, owner):
    with Handle(app.store, "shop").write() as scope:
        scope.update(failure="KeyError: somebody's text")

    assert "somebody" in owner.get("projects/shop").text
    assert "somebody" not in app.invited(owner, "shop", "bo").get("projects/shop").text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"origin": "http://localhost", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "http://other.invalid"}, 403),
        ({"origin": "http://localhost:9"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
    ],
)
def test_only_programs_and_our_own_pages_may_write(app, headers, status):
    visitor = app.visitor()
    helpers.create_project(visitor, "shop", tickets(2))

    assert visitor.delete("projects/shop", headers=headers).status_code == status
    assert bool(ok(visitor.get("projects"))) == (status != 200)


@pytest.mark.parametrize(
    ("path", "status"),
    [("/", 200), ("/static/icon.svg", 200), ("/static/none.css", 404), ("/projects/none", 404)],
)
def test_every_response_has_a_strict_content_security_policy(app, path, status):
    response = app.visitor().get(app.url + path, headers=PAGE)

    policy = response.headers["content-security-policy"]
    assert response.status_code == status
    assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy


def test_a_fault_of_ours_is_logged_without_its_message(app, owner, monkeypatch, caplog):
    def fail(*_):
        raise ValueError(SECRET)

    monkeypatch.setattr("fewlabel.projects.asking.ask", fail)

    response = owner.post("projects/shop/next")

    assert response.status_code == 500
    assert "ValueError" in caplog.text and "next_text" in caplog.text
    assert SECRET not in caplog.text + response.text


@pytest.mark.parametrize(
    "url", ["localhost/a", "ftp://localhost", "https://localhost/a b", "https://localhost//a"]
)
def test_a_public_url_that_cannot_work_is_refused(url):
    with pytest.raises(FewlabelError, match="must look like"):
        Site.at(url, loopback_only=True)


def test_a_fault_of_ours_is_a_page_in_a_browser(app, monkeypatch):
    monkeypatch.setattr("fewlabel.projects.managing.list_projects", None)

    page = app.visitor().get(f"{app.url}/", headers={"accept": "text/html"})

    assert (page.status_code, page.headers["content-type"][:9]) == (500, "text/html")
    assert "fault of its own" in page.text
