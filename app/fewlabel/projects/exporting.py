"""Every imported row, with the labels that the user chose to include."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from fewlabel.errors import FewlabelError
from fewlabel.formats import Dataset, Record, Vote
from fewlabel.predictions import NO_GUESS, as_exported
from fewlabel.projects import verdicts
from fewlabel.projects.columns import row_texts
from fewlabel.projects.history import independent_answers
from fewlabel.projects.labels import load_labels
from fewlabel.projects.rounds import current_round, round_details
from fewlabel.projects.scope import Scope
from fewlabel.projects.standing import MODEL, PEOPLE, SOURCE_OF, Kind, Mask, load_standing
from fewlabel.projects.texts import Import, every_row, import_named, imports_of

Include = Literal["human", "auto", "all"]
INCLUDED: dict[str, tuple[Kind, ...]] = {
    "human": PEOPLE,
    "auto": (*PEOPLE, Kind.AUTO),
    "all": (*PEOPLE, *MODEL),
}


@dataclass(frozen=True)
class Outlook:
    """What an export will hold. The errors are the model's; people's own are not known."""

    include: str
    filled_rows: int
    empty_rows: int
    expected_errors: int | None


def dataset(
    scope: Scope,
    include: str = "auto",
    *,
    labelled_only: bool = False,
    import_id: int | None = None,
    with_votes: bool = False,
) -> Dataset:
    """Its records can be read for as long as the scope is open."""
    chosen = [import_named(scope, import_id)] if import_id is not None else imports_of(scope)
    return Dataset(
        columns=list(dict.fromkeys(name for found in chosen for name in found.column_names)),
        label_names=[label.name for label in load_labels(scope).live],
        multi_label=scope.project.settings.multi_label,
        records=_Records(scope, chosen, _filled(scope, include), labelled_only, with_votes),
        with_votes=with_votes,
    )


def outlooks(scope: Scope) -> list[Outlook]:
    standing, latest = load_standing(scope), current_round(scope)
    copies = np.bincount(row_texts(scope), minlength=scope.project.text_count)
    total = int(copies.sum()) + sum(found.empty_rows for found in imports_of(scope))
    auto_accuracy = round_details(scope).get("auto_accuracy")
    accuracy = {
        "auto": auto_accuracy["estimate"] if auto_accuracy else None,
        "all": latest.estimate if latest else None,
    }
    found = []
    for include in get_args(Include):
        filled = _filled(scope, include)
        guessed = filled & standing.of_kind(*MODEL)
        by_model = int(copies[guessed].sum())
        right = accuracy[include] if by_model else 1.0
        if by_model and right and include == "all" and scope.project.settings.multi_label:
            # Micro-F1 credits a set that is partly right; a confidence is about the whole set.
            right = float(np.average(standing.confidence[guessed], weights=copies[guessed]))
        errors = None if right is None else round(by_model * (1 - right))
        rows = int(copies[filled].sum())
        found.append(Outlook(include, rows, total - rows, errors))
    return found


def _filled(scope: Scope, include: str) -> Mask:
    if include not in INCLUDED:
        raise FewlabelError(f"Whose labels to include is human, auto or all, not {include!r}.")
    standing = load_standing(scope)
    return standing.of_kind(*INCLUDED[include]) & (standing.labels != NO_GUESS)


def _text_column_to_fill(first: Import, later: Import) -> str | None:
    """Where a later file names its text's column otherwise, the first file's gets the text too."""
    name, *others = first.text_columns
    lacking = name in first.column_names and name not in later.column_names
    return name if lacking and not others else None


@dataclass
class _Records:
    scope: Scope
    imports: list[Import]
    filled: Mask
    labelled_only: bool
    with_votes: bool

    def __iter__(self) -> Iterator[Record]:
        standing, known = load_standing(self.scope), load_labels(self.scope)
        names = [tuple(known.names(labels)) for labels in standing.label_sets]
        sources = [SOURCE_OF.get(kind) for kind in Kind]
        # Memory views give plain numbers as lists do, but no collection has to go over them.
        places, kinds = np.where(self.filled, standing.labels, NO_GUESS).data, standing.kind.data
        confidences, by_model = as_exported(standing.confidence).data, standing.of_kind(*MODEL).data
        votes = self._votes() if self.with_votes else {}
        for found in self.imports:
            shared = _text_column_to_fill(self.imports[0], found)
            for number, text, cells in every_row(self.scope, found):
                if shared and number is not None:
                    cells[shared] = text
                if number is not None and (place := places[number]) != NO_GUESS:
                    source = sources[kinds[number]]
                    confidence = confidences[number] if by_model[number] else None
                    yield Record(
                        text, cells, names[place], source, confidence, votes.get(number, ())
                    )
                elif not self.labelled_only:
                    yield Record(text, cells, votes=votes.get(number, ()))

    def _votes(self) -> dict[int | None, tuple[Vote, ...]]:
        first_id = self.scope.project.first_id
        answers = independent_answers(self.scope, verdicts.histories_where(self.scope))
        return {
            text_id - first_id: tuple(Vote(said.person, tuple(said.labels)) for said in given)
            for text_id, given in answers.items()
        }
