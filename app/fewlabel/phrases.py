"""Small pieces of wording that the pages, the command line and messages share."""

import csv
import re
from collections.abc import Iterable

_WIDE_COMMA = re.compile('("[^"]*")|，')  # as Chinese is typed, unless it is between quotes


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float, digits: int = 0) -> str:
    """Never rounds up to a certainty that is not there."""
    if share < 1:
        share = min(share, 1 - 10 ** -(digits + 2))
    return f"{share:.{digits}%}"


def split_names(typed: str | None) -> list[str]:
    """Names with commas between them. A name that holds a comma goes in double quotes."""
    typed = _WIDE_COMMA.sub(lambda found: found[1] or ",", typed or "")
    rows = csv.reader(typed.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def join_names(names: Iterable[str]) -> str:
    """The inverse of `split_names`."""
    quoted = ('"{}"'.format(n.replace('"', '""')) if set(n) & set(',，"') else n for n in names)
    return ", ".join(quoted)
