"""A text as a list shows it: cut short, with the words that were searched for marked."""

import re

from markupsafe import Markup, escape

from fewlabel.projects.search import SEARCHED_CHARACTERS, TERM

LONGEST = 1200
IN_SIGHT, LEAD = 300, 80  # a match further in starts the excerpt, after a little context
_WORD = re.compile(r"[^\W_]+")


def excerpt(text: str, query: str = "") -> Markup:
    """A match that differs from the query in its accents is found by search, but not marked."""
    pattern = _pattern(query)
    first = pattern.search(text, endpos=SEARCHED_CHARACTERS) if pattern else None
    if first and first.start() > IN_SIGHT and len(text) > 2 * IN_SIGHT:
        text = "…" + text[first.start() - LEAD :]
    if len(text) > LONGEST:
        text = text[:LONGEST] + "…"
    parts = pattern.split(text) if pattern else [text]
    return Markup().join(
        Markup("<mark>%s</mark>") % part if place % 2 else escape(part)
        for place, part in enumerate(parts)
    )


def _pattern(query: str) -> re.Pattern[str] | None:
    terms = [
        r"[\W_]*".join(words)
        for quoted, bare in TERM.findall(query)
        if (words := _WORD.findall(quoted or bare))
    ]
    # Chinese and Japanese match anywhere; alphabets at the start of a word.
    starts = r"(?:(?<![^\W_\u0e00-\U0010ffff])|(?=[\u0e00-\U0010ffff]))"
    return re.compile(f"{starts}({'|'.join(terms)})", re.IGNORECASE) if terms else None
