"""Full-text search on the database's own index: FTS5 in SQLite, a tsvector in PostgreSQL.

Words are split here, so both find the same texts. In scripts that are written without spaces
each character is a word, and a typed run of them must match in order.
"""

import re
import time
import unicodedata

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, text

from fewlabel.errors import TooLargeError
from fewlabel.projects.scope import Handle, Scope
from fewlabel.projects.store import insert_many
from fewlabel.projects.texts import bodies_of, every_body

TEXTS_PER_TRANSACTION = 1000
PAUSE_FOR_ANSWERS, STILL_LABELLING = 0.03, 30  # seconds
LONGEST_QUERY = 500
SEARCHED_CHARACTERS = 100_000  # a tsvector holds 1 MB

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_INDIC = "\u0900-\u0963\u0966-\u0df3"  # whose vowel signs are not letters to `re`
_WORD = re.compile(f"[{_UNSPACED}]|(?:[^\\W_{_UNSPACED}]|[{_INDIC}]){{1,100}}")
_ASCII_WORD = re.compile("[a-z0-9]{1,100}")  # the same, but quicker
# With Hebrew's and Arabic's optional vowels, and the soft hyphen and joiner, which do not show.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\xad\u200d]"
)
TERM = re.compile(r'["“”„]([^"“”„]*)["“”]|(\S+)')  # phones and input methods curl quotes
_SQL = {
    "sqlite": {
        "add": "INSERT INTO search (rowid, words) VALUES (?, ?)",
        "remove": "INSERT INTO search (search, rowid, words) VALUES ('delete', ?, ?)",
        "clear": "INSERT INTO search (search) VALUES ('delete-all')",
        "find": "SELECT group_concat(rowid) FROM search "
        "WHERE search MATCH :query AND rowid BETWEEN :first AND :last",
    },
    "postgresql": {
        "add": "INSERT INTO search (text_id, words) VALUES (%s, %s::tsvector)",
        "remove": "DELETE FROM search WHERE text_id = %s AND %s::text IS NOT NULL",
        "clear": "DELETE FROM search",
        "find": "SELECT string_agg(text_id::text, ',') FROM search "
        "WHERE words @@ CAST(:query AS tsquery) AND text_id BETWEEN :first AND :last",
    },
}


def words_of(body: str) -> list[str]:
    """Without letter case or accents. Changing this calls for a migration that re-indexes."""
    if body.isascii():
        return _ASCII_WORD.findall(body.lower())
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", body))
    return _WORD.findall(unicodedata.normalize("NFC", plain).casefold())


def matching(scope: Scope, query: str) -> NDArray[np.int64]:
    """The numbers of the texts that hold every typed word, or a word that starts with it.

    Words in double quotes must stand whole and in that order. Call `catch_up` first.
    """
    if len(query) > LONGEST_QUERY:
        raise TooLargeError(f"A search can have at most {LONGEST_QUERY} characters.")
    if not (terms := _terms_of(query)):
        return np.empty(0, np.int64)
    if scope.store.shared:
        phrases = (" <-> ".join(f"'{w}'" for w in words) + ":*" * open_ for words, open_ in terms)
        expression = " & ".join(phrases)
    else:
        expression = " ".join(f'"{" ".join(words)}"' + "*" * open_ for words, open_ in terms)
    first = scope.project.first_id
    bounds = {"query": expression, "first": first, "last": first + scope.project.text_count - 1}
    joined = scope.db.scalar(text(_sql(scope.db, "find")), bounds)
    return np.fromstring(joined or "", np.int64, sep=",") - first


def catch_up(handle: Handle) -> None:
    """Index the texts that are not indexed yet. The worker usually has."""
    while True:
        with handle.read() as scope:
            seen = scope.project
            if seen.indexed >= seen.text_count:
                return
            batch = every_body(scope, seen.indexed, TEXTS_PER_TRANSACTION)
            entries = [_entry(scope, text_id, body.decode()) for text_id, body in batch]
        if seen.asked and time.time() - seen.changed_at < STILL_LABELLING:
            time.sleep(PAUSE_FOR_ANSWERS)  # SQLite's waiters poll, and would miss a shorter gap
        with handle.write() as scope:
            now = scope.project
            if (now.uid, now.indexed, now.erased) == (seen.uid, seen.indexed, seen.erased):
                insert_many(scope.db, _sql(scope.db, "add"), entries)
                scope.update(indexed=seen.indexed + len(entries))


def forget(scope: Scope, numbers: list[int]) -> None:
    """Call this while the texts can still be read: FTS5 needs their words to remove them."""
    numbers = [number for number in numbers if number < scope.project.indexed]
    entries = [
        _entry(scope, scope.project.first_id + number, body)
        for number, body in zip(numbers, bodies_of(scope, numbers), strict=True)
        if body
    ]
    if entries:
        scope.db.exec_driver_sql(_sql(scope.db, "remove"), entries)


def forget_project(handle: Handle) -> None:
    while True:
        with handle.write() as scope:
            if not (indexed := scope.project.indexed):
                break
            kept = max(indexed - TEXTS_PER_TRANSACTION, 0)
            forget(scope, list(range(kept, indexed)))
            scope.update(indexed=kept)
    compact(handle)


def compact(handle: Handle) -> None:
    """FTS5 keeps removed words until its segments are merged. Merge a little at a time."""
    pages = -200  # a negative count starts a merge of all segments
    while not handle.store.shared:
        with handle.store.write() as db:
            before = db.exec_driver_sql("SELECT total_changes()").scalar_one()
            db.exec_driver_sql("INSERT INTO search (search, rank) VALUES ('merge', ?)", (pages,))
            if db.exec_driver_sql("SELECT total_changes()").scalar_one() - before < 2:
                return
        pages = 200


def clear_index(db: Connection) -> None:
    db.exec_driver_sql(_sql(db, "clear"))


def _terms_of(query: str) -> list[tuple[list[str], bool]]:
    """Each run of words that must stand together, and whether its last word may go on."""
    return [
        (words, not quoted)
        for quoted, bare in TERM.findall(query)
        if (words := words_of(quoted or bare))
    ]


def _sql(db: Connection, name: str) -> str:
    return _SQL[db.dialect.name][name]


def _entry(scope: Scope, text_id: int, body: str) -> tuple[int, str]:
    words = words_of(body[:SEARCHED_CHARACTERS])
    if scope.store.shared:
        return text_id, " ".join(f"'{word}':{place}" for place, word in enumerate(words, 1))
    return text_id, " ".join(words)
