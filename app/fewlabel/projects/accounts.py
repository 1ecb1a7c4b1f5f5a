"""Accounts, sign-in sessions and API tokens. Only hashes of the secrets are stored."""

import hashlib
import secrets
import threading
import time
from dataclasses import dataclass
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select, update
from sqlalchemy.exc import IntegrityError

from fewlabel.errors import (
    ConflictError,
    FewlabelError,
    NotAllowedError,
    NotFoundError,
    TooManyAttemptsError,
)
from fewlabel.projects.actions import new_id
from fewlabel.projects.scope import checked_line, name_key
from fewlabel.projects.store import Store
from fewlabel.projects.tables import FIRST_PERSON, credentials, people
from fewlabel.projects.tables import sign_in_attempts as attempts

SESSION_SECONDS = 30 * 24 * 3600
SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 1000
ATTEMPT_WINDOW_SECONDS = 15 * 60
# Wrong passwords in that time: for one name from one address, for one name, from one address.
MOST_ATTEMPTS = (5, 50, 100)

_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)  # each hash takes 64 MB
_IDENTIFY = (
    select(*people.c["id", "name", "creates_projects"])
    .join_from(credentials, people)
    .where(credentials.c.digest == bindparam("digest"))
    .where(or_(credentials.c.expires_at.is_(None), credentials.c.expires_at > bindparam("now")))
)


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    creates_projects: bool


@dataclass(frozen=True)
class Token:
    id: int
    name: str
    created_at: float


ALONE = Person(FIRST_PERSON, "", creates_projects=True)


def any_exist(store: Store) -> bool:
    with store.read() as db:
        return db.scalar(select(people.c.login).where(people.c.id == FIRST_PERSON)) is not None


def list_accounts(store: Store) -> list[Person]:
    query = select(*people.c["id", "name", "creates_projects"]).where(people.c.login.is_not(None))
    with store.read() as db:
        return [Person(*row) for row in db.execute(query.order_by(people.c.id))]


def add_account(store: Store, name: str, password: str) -> Person:
    password_hash = hash_password(password)
    with store.write() as db:
        return insert_account(db, name, password_hash, creates_projects=True)


def insert_account(
    db: Connection, name: str, password_hash: str, *, creates_projects: bool
) -> Person:
    """The first account takes over all that was done before there were any."""
    name = checked_line(name, "name", 100)
    values = {
        "name": name,
        "login": name_key(name),
        "password_hash": password_hash,
        "creates_projects": creates_projects,
    }
    unclaimed = (people.c.id == FIRST_PERSON) & people.c.login.is_(None)
    try:
        if db.execute(update(people).where(unclaimed).values(values)).rowcount:
            return Person(FIRST_PERSON, name, creates_projects)
        return Person(new_id(db.execute(insert(people), values)), name, creates_projects)
    except IntegrityError:
        raise ConflictError(f"The name {name!r} is taken.") from None


def account_named(db: Connection, name: str) -> int:
    if person := db.scalar(select(people.c.id).where(people.c.login == name_key(name))):
        return person
    raise NotFoundError(f"There is no account called {name!r}.")


def hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise FewlabelError(
            f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters."
        )
    with _hashing:
        return _hasher.hash(_bytes(password))


def set_password(store: Store, name: str, password: str) -> None:
    """Ends every session and API token, as whoever knew the old password could have made one."""
    password_hash = hash_password(password)
    with store.write() as db:
        person = account_named(db, name)
        db.execute(update(people).where(people.c.id == person).values(password_hash=password_hash))
        db.execute(delete(credentials).where(credentials.c.person_id == person))
        db.execute(delete(attempts).where(attempts.c.login == digest_of(name_key(name))))


def check_password(store: Store, name: str, password: str, address: str) -> int:
    """Returns the person's id. The attempt counts against the limits until it proves right."""
    # People type passwords into the name field, so the name is not kept as typed.
    same_name, same_address = (
        attempts.c.login == digest_of(name_key(name)),
        attempts.c.address == address,
    )
    with store.write() as db:
        db.execute(
            delete(attempts).where(attempts.c.made_at < time.time() - ATTEMPT_WINDOW_SECONDS)
        )
        values = {"login": digest_of(name_key(name)), "address": address, "made_at": time.time()}
        attempt = new_id(db.execute(insert(attempts), values))
    # Counted only once it is stored, or attempts made at the same moment would miss each other.
    with store.read() as db:
        made = [
            db.execute(select(func.count()).where(condition)).scalar_one()
            for condition in (same_name & same_address, same_name, same_address)
        ]
        found = db.execute(select(people).where(people.c.login == name_key(name))).first()
    if any(count > most for count, most in zip(made, MOST_ATTEMPTS, strict=True)):
        with store.write() as db:
            db.execute(delete(attempts).where(attempts.c.id == attempt))
        raise TooManyAttemptsError("There were too many wrong passwords; wait 15 minutes.")
    try:
        with _hashing:  # an unknown name takes as long as a known one
            _hasher.verify(found.password_hash if found else _decoy(), _bytes(password))
    except VerificationError:
        found = None
    if found is None:
        raise NotAllowedError("The name or the password is wrong.")
    with store.write() as db:
        db.execute(delete(attempts).where(same_name, same_address))
    return found.id


def start_session(store: Store, person: int) -> str:
    with store.write() as db:
        db.execute(delete(credentials).where(credentials.c.expires_at < time.time()))
        return _issue(db, person, expires_at=time.time() + SESSION_SECONDS)


def end_session(store: Store, secret: str) -> None:
    with store.write() as db:
        db.execute(delete(credentials).where(credentials.c.digest == digest_of(secret)))


def identify(store: Store, secret: str) -> Person | None:
    with store.read() as db:
        row = db.execute(_IDENTIFY, {"digest": digest_of(secret), "now": time.time()}).first()
    return Person(*row) if row else None


def create_token(store: Store, person: int, name: str) -> str:
    with store.write() as db:
        return _issue(db, person, token_name=checked_line(name, "token's name", 100))


def list_tokens(store: Store, person: int) -> list[Token]:
    query = select(*credentials.c["id", "token_name", "created_at"]).where(
        credentials.c.person_id == person, credentials.c.token_name.is_not(None)
    )
    with store.read() as db:
        return [Token(*row) for row in db.execute(query.order_by(credentials.c.id))]


def revoke_token(store: Store, person: int, token_id: int) -> None:
    mine = (credentials.c.id == token_id) & (credentials.c.person_id == person)
    with store.write() as db:
        if not db.execute(delete(credentials).where(mine)).rowcount:
            raise NotFoundError(f"You have no token {token_id}.")


def new_secret() -> tuple[str, str]:
    """A secret to hand out, and the digest to store."""
    secret = secrets.token_urlsafe(32)
    return secret, digest_of(secret)


def _issue(db: Connection, person: int, **values: object) -> str:
    secret, digest = new_secret()
    db.execute(
        insert(credentials).values(
            digest=digest, person_id=person, created_at=time.time(), **values
        )
    )
    return secret


def digest_of(secret: str) -> str:
    return hashlib.sha256(_bytes(secret)).hexdigest()


def _bytes(secret: str) -> bytes:
    return secret.encode(errors="surrogatepass")


@cache
def _decoy() -> str:
    return _hasher.hash(secrets.token_bytes())
