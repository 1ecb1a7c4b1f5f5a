"""The annotation page. One request saves an answer and returns the next card."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from fewlabel.errors import NotAllowedError
from fewlabel.projects import answering, asking, history, progress, reshaping, undoing
from fewlabel.projects.scope import Scope
from fewlabel.projects.texts import body_of, cell_text, cells_of
from fewlabel.terms import LabelSpec
from fewlabel.web.access import Visit, Visiting, Who, allow
from fewlabel.web.api.shared import LARGEST_ID, Body, Names
from fewlabel.web.rendering import render

router = APIRouter(prefix="/projects/{name}", include_in_schema=False)


class Step(Body):
    screen: Annotated[str, Field(pattern="^[a-z0-9]{1,40}$")]  # one for each open page
    do: Literal["next", "answer", "skip", "undo", "edit", "hold", "leave"]
    id: Annotated[int, Field(ge=0, le=LARGEST_ID)] = 0  # of the text; for undo, of the action
    labels: Names = Field(default=[])
    create: bool = False  # add the labels that do not exist


@router.post("/annotate")
@allow(Who.MEMBERS)
def take_step(visit: Visiting, step: Step) -> Response:
    with visit.write() as scope:
        if step.do in ("hold", "leave"):
            (asking.keep_holding if step.do == "hold" else asking.let_go)(scope, step.screen)
            return Response(status_code=204)
        _apply(visit, scope, step)
        return render(visit, "annotate/_stage.html", scope, **_stage(scope, step))


@router.get("/annotate")
@allow(Who.MEMBERS)
def annotation_page(visit: Visiting) -> Response:
    with visit.read() as scope:
        return render(
            visit, f"annotate/{'archived' if scope.project.archived else 'page'}.html", scope
        )


def _apply(visit: Visit, scope: Scope, step: Step) -> None:
    if step.create:
        if not visit.is_owner:
            raise NotAllowedError("Only the project's owners can add labels.")
        reshaping.add_labels(scope, [LabelSpec(name) for name in step.labels])
    if step.do == "answer":
        answering.answer(scope, step.id, step.labels, may_pick=visit.is_owner)
    elif step.do == "skip":
        answering.skip(scope, step.id, may_pick=visit.is_owner)
    elif step.do == "undo":
        undoing.undo(scope, step.id, only_own=True, screen=step.screen)


def _stage(scope: Scope, step: Step) -> dict[str, Any]:
    editing = step.do == "edit"
    given = answering.own_answer(scope, step.id) if editing else None
    question = (
        asking.Question(step.id, body_of(scope, step.id))
        if editing
        else asking.ask(scope, step.screen)
    )
    stage = {
        "question": question,
        "editing": editing,
        "given": given,
        "recent": answering.recent_answers(scope),
    }
    if question is None:
        return stage | {"status_now": progress.status(scope), "stopping": asking.why_stopped(scope)}
    shown = scope.project.settings.context_columns
    cells = cells_of(scope, question.id) if shown else {}
    context = [(name, cell_text(cells[name])) for name in shown if name in cells]
    return stage | {"context": context, "note": history.note_on(scope, question.id)}
