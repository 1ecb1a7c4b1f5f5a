"""Which labels the model mixes up, going by its guesses for answers that it had not seen."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fewlabel.predictions import LabelSet
from fewlabel.projects.labels import load_labels
from fewlabel.projects.rounds import round_details
from fewlabel.projects.scope import Scope
from fewlabel.projects.standing import PEOPLE, Mask, load_standing

Cell = tuple[int | None, int | None]  # the given and the guessed label's id; None for no label


def in_cell(scope: Scope, given: str, guessed: str) -> Mask:
    """The texts of one cell or, with no given label, of a whole column."""
    known = load_labels(scope)
    row, column = known.id_named(given or guessed), known.id_named(guessed)
    mask = np.zeros(scope.project.text_count, bool)
    for cell, numbers in texts_by_cell(scope):
        if cell[1] == column and (cell[0] == row or not given):
            mask[numbers] = True
    return mask


def cells(given: LabelSet, guessed: LabelSet) -> list[Cell]:
    """A label that both have is right. One that was missed was taken for each that was added."""
    missed = [label for label in given if label not in guessed]
    added = [label for label in guessed if label not in given]
    found: list[Cell] = [(label, label) for label in given if label in guessed]
    if missed or added or not found:
        found += product(missed or (None,), added or (None,))
    return found


def texts_by_cell(scope: Scope) -> Iterator[tuple[Cell, NDArray[np.intp]]]:
    standing, known = load_standing(scope), load_labels(scope)
    by_people = standing.of_kind(*PEOPLE)
    for labels, listed in round_details(scope).get("held_out", ()):
        if (guessed := known.current(tuple(labels))) is None:
            continue
        numbers = np.array(listed, np.intp)[by_people[listed]]
        places = standing.labels[numbers]
        for place in np.unique(places):
            for cell in cells(standing.label_sets[place], guessed):
                yield cell, numbers[places == place]
