"""The labels that a file brings: people's become answers, and a model's stay a model's."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import select, update

from fewlabel.formats import Record, label_key, majority
from fewlabel.phrases import counted
from fewlabel.predictions import LabelSet, Predictions
from fewlabel.projects import reshaping, rounds, tables, verdicts
from fewlabel.projects.actions import UNFINISHED, log_action
from fewlabel.projects.labels import LabelState, insert_labels, load_labels, pack, read_labels
from fewlabel.projects.scope import Handle, Project, Scope, batches
from fewlabel.projects.voting import Entry, Status
from fewlabel.terms import How, LabelSpec, Source

MOST_ANSWERS_A_TEXT = 1000  # more copies of a row would add nothing but time
_UNANSWERED = (Status.SKIPPED, Status.REOPENED)

Names = tuple[str, ...]
Said = tuple[tuple[str, How, Names], ...]  # who, how and what, for one text


class ImportedLabels:
    def __init__(self, handle: Handle, project: Project) -> None:
        self.handle, self.before = handle, project
        self.notes: list[str] = []
        self._said: dict[int, Said] = {}
        self._shared: dict[Said, Said] = {}  # one copy of each, for files of millions of rows
        self._guessed: dict[int, tuple[Names, float, bool]] = {}
        self._label_ids: dict[str, int] = {}
        self._action = 0
        self._answered = self._contested = self._labelled = 0

    def add(self, number: int, record: Record) -> None:
        names = record.labels or ()
        if record.source in (Source.AUTO, Source.GUESS):
            if self.before.round_id is None:
                self._guessed[number] = (
                    names,
                    record.confidence or 0,
                    record.source == Source.AUTO,
                )
            return
        said: Said = tuple((vote.person, How.IMPORTED, vote.labels) for vote in record.votes)
        if record.source == Source.ACCEPTED:
            said += (("", How.ACCEPTED, names),)
        elif not said:
            said = (("", How.IMPORTED, names),)
        elif record.labels is not None and not _is_majority(record):
            said += (("", How.PICKED, names),)  # someone settled it against the votes
        earlier = self._said.get(number, ())
        if len(earlier) < MOST_ANSWERS_A_TEXT:
            said = earlier + said
            self._said[number] = self._shared.setdefault(said, said) if len(said) < 3 else said

    def stage(self, specs: Sequence[LabelSpec], digest: str) -> None:
        """Write the labels and the new texts' answers where nobody sees them yet."""
        with self.handle.write() as scope:
            self._label_ids = {label_key(label.name): label.id for label in read_labels(scope).live}
            self._label_ids |= insert_labels(scope, specs, LabelState.PENDING)
            if self._said:
                self._action = log_action(scope, UNFINISHED, before={"file": digest})
        new = (number for number in self._said if number >= self.before.text_count)
        history = cache(self._history)
        for numbers in batches(new, verdicts.IDS_AT_ONCE):
            entries = {self.before.first_id + n: history(self._said[n]) for n in numbers}
            with self.handle.write() as scope:
                verdicts.insert_entries(scope, entries)
                written = verdicts.insert_verdicts(scope, entries)
            self._answered += len(written)
            self._labelled += sum(verdict.labels is not None for verdict in written)
            self._contested += sum(verdict.contested for verdict in written)

    def reveal(self, scope: Scope, file_name: str) -> tuple[int, int]:
        """Returns how many texts got a label, and for how many the file disagrees with itself."""
        added = self._reveal_labels(scope)
        if added and self.before.text_count:  # logged, as a new label reopens the estimate
            summary = f"Added {counted(len(added), 'label')} with {file_name}"
            reshaping.log_added(scope, added, summary)
        if not self._said:
            return 0, 0
        scope.update(decided=scope.project.decided + self._answered)
        self._label_old_texts(scope)
        summary = f"Imported answers to {counted(self._answered, 'text')} from {file_name}"
        scope.db.execute(
            update(tables.actions)
            .where(tables.actions.c.id == self._action)
            .values(summary=summary)
        )
        if self._contested:
            self.notes.append(
                f"The file gives conflicting labels to {counted(self._contested, 'text')}: "
                "the majority stands, and a tie has no label until you settle it under Review."
            )
        return self._labelled, self._contested

    def keep_model_labels(self) -> None:
        """Our own export's auto-labels and guesses stand as such until the first round."""
        if not self._guessed:
            return
        with self.handle.read() as scope:
            project = scope.project
        predictions = Predictions.empty(project.text_count)
        places: dict[Names, int] = {}
        for number, (names, confidence, auto) in self._guessed.items():
            predictions.guess[number] = places.setdefault(names, len(places))
            predictions.score[number] = predictions.confidence[number] = confidence
            predictions.auto[number] = auto
        predictions.label_sets.extend(map(self._label_set, places))
        project.revision = 0  # so that a real round is due
        rounds.save_round(self.handle, project, predictions, guessed_all=False)

    def _reveal_labels(self, scope: Scope) -> list[int]:
        """Returns the ids of the labels that are new."""
        known, added = read_labels(scope), []
        for label in known.by_id.values():
            if label.state == LabelState.PENDING:
                twin = known.find(label.name)  # someone added it while the file was read
                values = {"state": LabelState.RETIRED, "merged_into": twin.id} if twin else {}
                chosen = update(tables.labels).where(tables.labels.c.id == label.id)
                scope.db.execute(chosen.values(values or {"state": LabelState.LIVE}))
                scope.revise()
                if not twin:
                    added.append(label.id)
        successors = load_labels(scope).successors
        if any(successors[i] != i for i in self._label_ids.values()):
            new = [self.before.first_id + n for n in self._said if n >= self.before.text_count]
            verdicts.settle(scope, new)
        return added

    def _label_old_texts(self, scope: Scope) -> None:
        """A text that already has an answer keeps it, and an excluded one stays so."""
        old = {
            self.before.first_id + n: s for n, s in self._said.items() if n < self.before.text_count
        }
        history, differing = cache(self._history), 0
        stored = tables.verdicts.c
        for ids in batches(list(old), verdicts.IDS_AT_ONCE):
            query = select(stored.text_id, stored.labels).where(stored.text_id.in_(ids))
            for text_id, labels in scope.db.execute(query.where(stored.status.not_in(_UNANSWERED))):
                in_file = {pack(entry.labels) for entry in history(old.pop(text_id))}
                differing += labels is not None and labels not in in_file
        verdicts.insert_entries(scope, {text_id: history(said) for text_id, said in old.items()})
        verdicts.settle(scope, old)
        self._answered += len(old)
        self._labelled += len(old)
        if differing:
            self.notes.append(
                f"The file disagrees with this project about {counted(differing, 'text')}; "
                "the project's answers were kept."
            )

    def _history(self, said: Said) -> verdicts.History:
        return tuple(
            Entry(self._action, self.handle.person, _voter(who), str(how), self._label_set(names))
            for who, how, names in said
        )

    def _label_set(self, names: Names) -> LabelSet:
        return tuple(sorted({self._label_ids[label_key(name)] for name in names}))


def answers_stand(scope: Scope, digest: str) -> bool | None:
    """False if this file's answers were imported and undone; None if they never were imported."""
    log = tables.actions.c
    mine = (log.project_id == scope.project.id) & log.before.is_not(None)
    found = scope.db.execute(select(log.before, log.undone).where(mine))
    undone = [action.undone for action in found if action.before.get("file") == digest]
    return not all(undone) if undone else None


def _voter(name: str) -> str:
    return name.replace("\0", "")


def _is_majority(record: Record) -> bool:
    winner = majority(record.votes)
    return winner is not None and set(winner) == set(record.labels or ())
