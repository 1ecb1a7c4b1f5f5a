"""Which column holds the text, the labels and the id."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from fewlabel.errors import FewlabelError
from fewlabel.formats.labels import label_key
from fewlabel.formats.limits import check_columns
from fewlabel.formats.table import Row, Table, listed, quote
from fewlabel.formats.values import as_text

TEXT_NAMES = frozenset(
    [
        "text",
        "texts",
        "sentence",
        "content",
        "body",
        "message",
        "review",
        "comment",
        "comments",
        "tweet",
        "document",
        "utterance",
        "question",
        "query",
        "description",
        "abstract",
        "title",
        "feedback",
        "post",
        "prompt",
        "texte",
        "texto",
    ]
)
LABEL_NAMES = frozenset(
    [
        "label",
        "labels",
        "category",
        "categories",
        "class",
        "intent",
        "sentiment",
        "topic",
        "tag",
        "tags",
        "target",
        "emotion",
    ]
)
_MOST_FIELDS = 500  # past this, objects are data and their keys are not offered as columns
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|index|no|number))$|[a-z]I[dD]$")


def is_id_name(column: str) -> bool:
    return bool(_ID_NAME.search(column))


def is_label_name(column: str) -> bool:
    return not LABEL_NAMES.isdisjoint(re.split(r"[\W_]+", label_key(column)))


def field_paths(columns: Iterable[str], head: Sequence[Row]) -> list[str]:
    """Every column, with nested fields as dotted paths."""
    paths = dict.fromkeys(columns)
    parents = set()

    def visit(row: Row, prefix: str) -> None:
        for key, value in row.items():
            if isinstance(value, dict) and 0 < len(value) <= _MOST_FIELDS - len(paths):
                parents.add(prefix + key)
                visit(value, f"{prefix}{key}.")
            else:
                paths[prefix + key] = None

    for row in head:
        visit(row, "")
        check_columns(len(paths))
    return [path for path in paths if path not in parents]


def value_at(row: Row, path: str) -> Any:
    """A column's or a nested field's value, allowing for keys typed in another case."""
    if path in row:
        return row[path]
    for key, value in row.items():
        if isinstance(value, dict) and path.startswith(key + "."):
            return value_at(value, path[len(key) + 1 :])
    wanted = path.strip().casefold()
    return next((value for key, value in row.items() if key.strip().casefold() == wanted), None)


def text_at(row: Row, paths: Sequence[str]) -> str:
    parts = []
    for path in paths:
        value = value_at(row, path)
        paragraphs = isinstance(value, list) and all(isinstance(item, str) for item in value)
        parts.append("\n".join(value) if paragraphs else as_text(value))
    return parts[0] if len(parts) == 1 else "\n\n".join(part for part in parts if part.strip())


def find(name: str, paths: Sequence[str]) -> str | None:
    """The column of this name, in any letter case."""
    if name in paths:
        return name
    matches = [path for path in paths if label_key(path) == label_key(name)]
    return matches[0] if matches else None


def usual_label_name(paths: Sequence[str], *, multi_label: bool) -> str:
    return "labels" if multi_label and not find("label", paths) else "label"


def find_unasked(name: str, paths: Sequence[str], table: Table) -> str | None:
    found = find(name, paths)
    if found in table.repeated:
        raise FewlabelError(
            f"Two columns are named {quote(name)}, so choose {quote(found)} (the first) or "
            f"{quote(table.repeated[found])} as the {name} column."
        )
    return found


def no_such_column(name: str, paths: Iterable[str]) -> FewlabelError:
    return FewlabelError(f"There is no column {quote(name)}; the columns are {listed(paths)}.")


def rank_text_columns(paths: Sequence[str], head: Sequence[Row]) -> list[tuple[float, str]]:
    """Columns with how much they read like prose, the likeliest first."""
    scores = [(_prose_score(path, head), path) for path in paths]
    return sorted(scores, key=lambda scored: -scored[0])


def _prose_score(path: str, head: Sequence[Row]) -> float:
    values = (value_at(row, path) for row in head)
    distinct = {value[:1000] for value in values if isinstance(value, str)}
    score = sum(map(_words, distinct)) / max(len(head), 1)
    last = re.split(r"[\W_]+", label_key(path))[-1]
    if last in LABEL_NAMES or is_id_name(path):
        return score / 4
    return score * 3 if last in TEXT_NAMES else score


def _words(text: str) -> float:
    # Chinese, Japanese and Thai put no spaces between words of about two letters.
    unspaced = len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", text)) / 2
    return unspaced + sum(any(map(str.isalpha, word)) for word in text.split())


def guess_text_column(paths: Sequence[str], head: Sequence[Row]) -> str:
    """The text column, where one stands out."""
    (score, best), *others = rank_text_columns(paths, head)
    if not is_id_name(best) and (not others or score >= max(1.5, 2.5 * others[0][0])):
        return best
    raise FewlabelError(
        f'No column is named "text", so choose the text column from {listed(paths)}.'
    )


def suggest_label_column(paths: Sequence[str], head: Sequence[Row]) -> str | None:
    """A column whose name and few distinct values suggest labels."""
    for path in paths:
        if is_label_name(path):
            values = [text for row in head if (text := as_text(value_at(row, path)))]
            if values and len(set(values)) <= max(10, len(values) // 2):
                return path
    return None
