"""Taking an action back."""

from sqlalchemy import select, update

from fewlabel.errors import ConflictError, NotAllowedError, NotFoundError
from fewlabel.projects import asking, reshaping, verdicts
from fewlabel.projects.actions import FINAL, Done
from fewlabel.projects.labels import LabelState, load_labels
from fewlabel.projects.managing import apply_settings
from fewlabel.projects.scope import Scope
from fewlabel.projects.tables import actions, answers
from fewlabel.projects.voting import Status, decide


def undo(scope: Scope, action_id: int, *, only_own: bool = False, screen: str = "") -> Done:
    """Undoing twice is undoing once. An undone answer's text goes back on the given screen."""
    chosen = (actions.c.id == action_id) & (actions.c.project_id == scope.project.id)
    action = scope.db.execute(select(actions).where(chosen)).first()
    if action is None:
        raise NotFoundError(f"There is no action {action_id} in this project.")
    if only_own and (action.person_id != scope.person or action.text_id is None):
        raise NotAllowedError("You can only undo your own answers.")
    before = action.before or {}
    if before == FINAL:
        raise ConflictError("Erased texts cannot be brought back.")
    if not action.undone:
        scope.db.execute(update(actions).where(chosen).values(undone=True))
        if "settings" in before:
            apply_settings(scope, before["settings"])
        if "labels" in before:
            _restore_labels(scope, dict(before["labels"]))
        if action.text_id is None:
            mine = scope.project.owns(answers.c.text_id) & (answers.c.action_id == action_id)
            touched = scope.db.scalars(select(answers.c.text_id).where(mine).distinct()).all()
            verdicts.settle(scope, touched)
        else:
            verdicts.settle(scope, [action.text_id])
            _ask_again(scope, action.text_id, action.person_id, screen)
    return Done(None, f"Undone: {action.summary}")


def _restore_labels(scope: Scope, before: dict[int, dict]) -> None:
    labels = load_labels(scope)
    for label_id, values in before.items():
        if values == {"state": LabelState.RETIRED} and reshaping.is_in_use(scope, label_id):
            name = labels.by_id[label_id].name
            raise ConflictError(f"Texts are labelled {name!r} now; merge or delete it first.")
        if values.get("state") == LabelState.LIVE:
            values["merged_into"] = None  # undoing a split may have merged it since
    reshaping.apply_changes(scope, before)


def _ask_again(scope: Scope, text_id: int, asked_of: int, screen: str) -> None:
    """With no screen the text returns to the pool, but another answer still counts as asked."""
    verdict = decide(verdicts.histories_of(scope, [text_id]).get(text_id, ()))
    if verdict and verdict.status in (Status.ERASED, Status.EXCLUDED):
        return
    if screen:
        asking.let_go(scope, screen)
        asking.hold(scope, text_id, screen, spends_budget=verdict is None)
    elif scope.person == asked_of:
        asking.hold(scope, text_id, screen, spends_budget=False, seconds=0)
