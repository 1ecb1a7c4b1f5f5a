import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

import fewlabel
from fewlabel.errors import FewlabelError
from fewlabel.projects import accounts, tables
from tests.operations import helpers
from tests.operations.helpers import PASSWORD, App, ok, sign_in, tickets
from tests.support import wait_for
from tests.support.server import run

pytestmark = pytest.mark.usefixtures("either_database")
MINUTE, DAY = 60, 24 * 3600


@pytest.fixture
def wait(monkeypatch):
    def move_the_clock(seconds):
        earlier = time.time
        monkeypatch.setattr(time, "time", lambda: earlier() + seconds)

    return move_the_clock


def invitation(owner, **wanted):
    return ok(owner.post("projects/shop/invitations", json=wanted))["secret"]


def join(visitor, link, name, password=PASSWORD):
    return visitor.post(link, data={"user": name, "password": password})


def is_signed_in(visitor):
    return {200: True, 401: False}[visitor.get("projects").status_code]


@pytest.mark.parametrize("where", [{"host": "0.0.0.0"}, {"public_url": "https://localhost/a"}])
def test_serving_beyond_loopback_is_refused_until_there_is_an_account(where, monkeypatch):
    def no_listening(*_):
        raise InterruptedError

    monkeypatch.setattr("fewlabel.serving._listen", no_listening)

    with pytest.raises(FewlabelError, match="fewlabel user add"):
        fewlabel.serve(**where, browser=False)
    fewlabel.add_user("ada", PASSWORD)
    with pytest.raises(InterruptedError):
        fewlabel.serve(**where, browser=False)


def test_the_first_account_closes_a_running_server_and_gets_the_solo_answers(app):
    alone = app.visitor()
    helpers.create_project(alone, "shop", tickets(10))
    helpers.answer_some(alone, "shop", 3)
    assert sign_in(alone, "me", "").status_code == 403

    assert run("user", "add", "Ada", input=f"{PASSWORD}\n").returncode == 0

    wait_for(lambda: not is_signed_in(alone))
    people = ok(app.signed_in(" ada ").get("projects/shop/agreement"))["people"]
    assert [(person["name"], person["answers"]) for person in people] == [("Ada", 3)]


def test_a_taken_name_or_a_short_password_makes_no_account(app, owner):
    link = invitation(owner)

    assert join(app.visitor(), link, "ADA").status_code == 409
    assert join(app.visitor(), link, "bo", "short").status_code == 422
    assert join(app.visitor(), link, " ").status_code == 422

    assert fewlabel.list_users() == ["ada"]
    assert join(app.visitor(), link, "bo").status_code == 303


def test_only_hashes_of_secrets_are_stored(app, owner):
    token = ok(owner.post("tokens", json={"name": "script"}))["secret"]
    invited = invitation(owner).rpartition("/")[2]
    sign_in(app.visitor(), PASSWORD, "typed into the wrong field")

    with app.store.read() as db:
        stored = repr([db.execute(select(table)).all() for table in tables.metadata.sorted_tables])

    assert "$argon2id$" in stored
    for secret in (PASSWORD, token, invited, owner.cookies["fewlabel_session"]):
        assert secret not in stored


def test_a_session_ends_on_the_server_at_sign_out_or_after_30_days(app, owner, wait):
    copy, other = app.visitor(cookies=dict(owner.cookies)), app.signed_in("ada")
    assert is_signed_in(copy)

    owner.post(f"{app.url}/sign-out")

    assert (is_signed_in(copy), is_signed_in(other)) == (False, True)
    kept = app.visitor(headers={"cookie": f"fewlabel_session={other.cookies['fewlabel_session']}"})
    wait(29 * DAY)
    assert is_signed_in(kept)
    wait(2 * DAY)
    assert not is_signed_in(kept)


def test_a_new_password_ends_every_session_and_token(app, owner):
    token = ok(owner.post("tokens", json={"name": "script"}))["secret"]
    other, program = app.signed_in("ada"), app.visitor(headers={"authorization": f"Bearer {token}"})
    assert owner.put("password", json={"old": "not it", "new": "a new one"}).status_code == 403

    ok(owner.put("password", json={"old": PASSWORD, "new": "a new one"}))

    assert list(map(is_signed_in, (owner, other, program))) == [False] * 3
    assert sign_in(other, "ada").status_code == 403
    again = app.signed_in("ada", "a new one")
    fewlabel.set_password("ada", PASSWORD)
    assert not is_signed_in(again)


def test_a_token_works_until_its_own_holder_revokes_it(app, owner):
    token = ok(owner.post("tokens", json={"name": "script"}))["secret"]
    program = app.visitor(headers={"authorization": f"Bearer {token}"})
    (listed,) = ok(owner.get("tokens"))

    assert app.invited(owner, "shop", "bo").delete(f"tokens/{listed['id']}").status_code == 404
    assert ok(program.get("projects/shop"))["texts"] == 40
    ok(owner.delete(f"tokens/{listed['id']}"))
    assert not is_signed_in(program)


def test_five_wrong_passwords_lock_that_address_out_for_15_minutes(app, owner, wait):
    guesser = app.visitor(client=("127.0.0.2", 1))
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda _: sign_in(guesser, "ada", "wrong"), range(8)))
    statuses = [sign_in(guesser, "ada", "wrong").status_code for _ in range(6)]
    with app.store.read() as db:
        checked = len(db.execute(select(tables.sign_in_attempts)).all())

    assert (checked, statuses[-1]) == (accounts.MOST_ATTEMPTS[0], 429)
    assert sign_in(guesser, "ada").status_code == 429
    assert sign_in(app.visitor(), "ada").status_code == 303
    wait(16 * MINUTE)
    assert sign_in(guesser, "ada").status_code == 303


def test_guessing_is_limited_across_addresses_and_across_names(app, owner, monkeypatch):
    monkeypatch.setattr(accounts, "MOST_ATTEMPTS", (5, 2, 2))
    one_name = [sign_in(app.visitor(client=(f"127.0.0.{n}", 1)), "ada", "x") for n in (2, 3, 4)]
    one_address = [sign_in(app.visitor(), name, "x") for name in ("bo", "cy", "di")]

    for attempts in (one_name, one_address):
        assert [attempt.status_code for attempt in attempts] == [403, 403, 429]


def test_an_invitation_works_once_until_it_expires_or_is_withdrawn(app, owner, wait):
    used, withdrawn, late = (invitation(owner, days=2) for _ in range(3))
    second = ok(owner.get("projects/shop/team"))["invitations"][1]
    ok(owner.delete(f"projects/shop/invitations/{second['id']}"))
    assert owner.post(used).status_code == 303  # a member who tries the link does not spend it

    assert join(app.visitor(), used, "bo").status_code == 303
    assert join(app.visitor(), used, "cy").status_code == 404
    assert join(app.visitor(), withdrawn, "cy").status_code == 404
    wait(3 * DAY)
    assert join(app.visitor(), late, "cy").status_code == 404
    assert fewlabel.list_users() == ["ada", "bo"]


def test_an_invited_owner_can_add_a_file_and_an_annotator_cannot(app, owner):
    annotator = app.invited(owner, "shop", "bo")
    second_owner = app.invited(owner, "shop", "cy", "owner")

    assert annotator.post("uploads?file_name=a.csv", content=b"text\na").status_code == 403
    upload = helpers.upload(second_owner, tickets(5, first=40))
    assert ok(second_owner.post("projects/shop/imports", json={"upload": upload}))["texts"] == 5


def test_a_removed_member_is_out_at_once_and_their_answers_stay(app, owner):
    annotator = app.invited(owner, "shop", "bo")
    given = helpers.answer_some(annotator, "shop", 2)
    ada, bo = (member["id"] for member in ok(owner.get("projects/shop/team"))["members"])

    ok(owner.delete(f"projects/shop/members/{bo}"))

    assert annotator.post("projects/shop/next").status_code == 404
    assert helpers.human_labels(owner, "shop") == given
    assert owner.put(f"projects/shop/members/{ada}", json={"role": "annotator"}).status_code == 409
    assert owner.delete(f"projects/shop/members/{ada}").status_code == 409


def test_signing_in_leads_only_to_the_apps_own_pages_with_a_guarded_cookie():
    fewlabel.add_user("ada", PASSWORD)
    visitor = App("https://localhost/team").visitor()

    back = sign_in(visitor, "ada", next="/projects/a%20b")
    assert back.headers["location"] == "/team/projects/a%20b"
    assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/team"} <= set(
        back.headers["set-cookie"].split("; ")
    )
    for elsewhere in ("//other.invalid", "https://other.invalid", "/\\other.invalid"):
        assert sign_in(visitor, "ada", next=elsewhere).headers["location"] == "/team/"
