"""From everything that was said about a text to where it stands now."""

from collections import Counter
from collections.abc import Hashable, Sequence
from enum import StrEnum
from typing import NamedTuple

from fewlabel.predictions import LabelSet
from fewlabel.terms import How

RULINGS = (How.PICKED, How.ACCEPTED)


class Mark(StrEnum):
    """What can be said about a text besides an answer."""

    SKIPPED = "skipped"
    REOPENED = "reopened"
    EXCLUDED = "excluded"
    INCLUDED = "included"
    ERASED = "erased"


class Status(StrEnum):
    LABELLED = "labelled"
    TIED = "tied"
    SKIPPED = "skipped"
    REOPENED = "reopened"
    EXCLUDED = "excluded"
    ERASED = "erased"


class Entry(NamedTuple):
    action: int
    person: int
    voter: str
    how: str  # a How or a Mark
    labels: LabelSet | None  # None for a Mark, and for an answer whose labels were all deleted


class Verdict(NamedTuple):
    status: Status
    labels: LabelSet | None = None
    how: str | None = None
    asked: bool = False  # it cost budget, which asking it again does not
    contested: bool = False
    wanted: int = 0
    seen_by: tuple[int, ...] = ()
    since: int = 0


def decide(entries: Sequence[Entry], people_wanted: int = 1) -> Verdict | None:
    """The majority stands, and a tie has no label. None means that the text is free to be asked."""
    marks = [entry.how for entry in entries]
    if Mark.ERASED in marks:
        return Verdict(Status.ERASED)
    reopened = Mark.REOPENED in marks
    asked = How.ASKED in (marks[: marks.index(Mark.REOPENED)] if reopened else marks)
    if [mark for mark in marks if mark in (Mark.EXCLUDED, Mark.INCLUDED)][-1:] == [Mark.EXCLUDED]:
        return Verdict(Status.EXCLUDED, asked=asked)

    votes = standing_votes(entries)
    skippers = {entry.person for entry in _since_reopening(entries) if entry.how == Mark.SKIPPED}
    if not votes:
        if skippers:
            return Verdict(
                Status.SKIPPED, asked=asked and reopened, seen_by=tuple(sorted(skippers))
            )
        return Verdict(Status.REOPENED, asked=asked, wanted=1) if reopened else None

    ranked = Counter(vote.labels for vote in votes).most_common(2)
    tied = len(ranked) > 1 and ranked[0][1] == ranked[1][1]
    only_asked = all(vote.how == How.ASKED for vote in votes)
    how = votes[-1].how
    return Verdict(
        Status.TIED if tied else Status.LABELLED,
        labels=None if tied else ranked[0][0],
        how=How.ASKED if asked and how != How.ACCEPTED else how,
        asked=asked,
        contested=len(ranked) > 1,
        wanted=max(people_wanted - len(votes), 0) if only_asked else 0,
        seen_by=tuple(sorted(skippers | {vote.person for vote in votes})),
        # A split text's guess was made for its first answer, whose label is gone.
        since=next(
            e.action for e in entries if e.labels is not None or (reopened and e.how == How.ASKED)
        ),
    )


def standing_votes(entries: Sequence[Entry], *, rulings: bool = True) -> list[Entry]:
    """Each person's latest answer.

    A ruling (a text picked or accepted in review) sets aside the answers before it, and an
    answer given here sets aside imported ones. Without `rulings`, these are the independent
    answers on which agreement is measured.
    """
    votes: dict[Hashable, Entry] = {}
    for place, entry in enumerate(_since_reopening(entries)):
        if entry.how in RULINGS:
            if not rulings:
                continue
            votes.clear()
        elif entry.how not in (How.ASKED, How.IMPORTED):
            continue
        # Unnamed imported answers come from duplicate rows, and each counts.
        who = (entry.voter or (place,)) if entry.how == How.IMPORTED else entry.person
        votes.pop(who, None)
        if entry.labels is not None:
            votes[who] = entry
    given_here = [vote for vote in votes.values() if vote.how != How.IMPORTED]
    return given_here if given_here and rulings else list(votes.values())


def _since_reopening(entries: Sequence[Entry]) -> Sequence[Entry]:
    reopenings = [place for place, entry in enumerate(entries) if entry.how == Mark.REOPENED]
    return entries[reopenings[-1] + 1 :] if reopenings else entries
