"""Gives each column of a table its role, from the user's choices and the first rows."""

from dataclasses import dataclass, field

from fewlabel.errors import FewlabelError
from fewlabel.formats import columns, layout
from fewlabel.formats.records import Choices
from fewlabel.formats.table import Table, quote

_ITEM_NAMES = ("text_id", "item_id", "task_id", "doc_id", "document_id", "example_id")


@dataclass
class Roles:
    text: list[str]
    label: str | None
    id: str | None = None
    person: str | None = None  # who gave the row's label
    merge: bool = False  # rows with the same text become one record
    item: str | None = None  # with the text, ties several people's rows together
    own: dict[str, str] = field(default_factory=dict)  # see layout.own_columns


def assign_roles(table: Table, choices: Choices) -> Roles:
    if table.fault:
        raise FewlabelError(table.fault)
    head = table.head()
    paths = columns.field_paths(table.columns, head)
    if not head:
        raise FewlabelError("The file has no rows of text.")

    def chosen(name: str) -> str:
        found = columns.find(name, [*paths, *head[0]])
        if found is None and table.columns:
            raise columns.no_such_column(name, paths)
        return found or name  # in JSON, a key may first appear on any row

    if choices.label is None:
        usual = columns.usual_label_name(paths, multi_label=choices.multi_label)
        label = table.label or columns.find_unasked(usual, paths, table)
    else:
        label = chosen(choices.label) if choices.label else None
    roles = Roles([], label, chosen(choices.id) if choices.id else None)

    keys = table.columns or list(dict.fromkeys(key for row in head for key in row))
    if label and label == columns.find(layout.LABEL, keys):
        roles.own = layout.own_columns(keys, head)
    if label and not roles.own and (person := columns.find("annotator", paths)) != label:
        roles.person = person
        roles.merge = bool(person) or table.merge
        named = (columns.find(name, keys) for name in _ITEM_NAMES)
        roles.item = roles.id or table.item or next(filter(None, named), None)

    if choices.text:
        roles.text = [chosen(name) for name in choices.text]
    elif text := table.text or columns.find_unasked("text", paths, table):
        roles.text = [text]
    else:
        taken = (label, roles.id, roles.person, *roles.own.values())
        free = [path for path in paths if path not in taken]
        roles.text = [columns.guess_text_column(free or paths, head)]
        if len(paths) > 1:
            table.notes.add(f"The text is taken from the column {quote(roles.text[0])}.")
    if label in roles.text:
        raise FewlabelError(f"The column {quote(label)} cannot be both the text and the label.")
    return roles
