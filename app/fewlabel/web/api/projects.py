"""Projects: their state, settings and log of changes."""

from dataclasses import dataclass, replace
from typing import Any

from fewlabel.projects import actions, managing, progress, undoing
from fewlabel.projects.actions import Done
from fewlabel.projects.rounds import learning_curve, round_details
from fewlabel.settings import Settings
from fewlabel.web.access import Visiting, Who, allow
from fewlabel.web.api.shared import Body, Id, Offset, api_router

router = api_router("Projects", "/projects")


@dataclass(frozen=True)
class Listed:
    name: str
    archived: bool


@dataclass(frozen=True)
class Dashboard:
    by_source: dict[str, int]
    by_label: list[progress.LabelCounts]
    curve: list[dict[str, float]]
    auto_accuracy: dict[str, float] | None
    accuracy_by_import: dict[int, dict[str, float]]
    forecast: dict[str, int | None] | None


class ProjectChange(Body):
    name: str | None = None
    archived: bool | None = None


@router.get("")
@allow(Who.SIGNED_IN)
def list_projects(visit: Visiting) -> list[Listed]:
    found = managing.list_projects(visit.store, visit.person.id)
    return [Listed(project.name, project.archived) for project in found]


@router.get("/{name}")
@allow(Who.MEMBERS)
def get_status(visit: Visiting) -> progress.Status:
    """`labelling` means that `next` has texts; `finished`, that the last round is stored."""
    with visit.read() as scope:
        status = progress.status(scope)
    # A fault's message may quote a text, or a path on the server.
    return status if visit.is_owner else replace(status, failure=None, encoder_problem=None)


@router.patch("/{name}")
@allow(Who.OWNERS)
def rename_or_archive(visit: Visiting, change: ProjectChange) -> Listed:
    with visit.write() as scope:
        if change.name is not None:
            managing.rename(scope, change.name)
        if change.archived is not None:
            scope.update(archived=change.archived)
        return Listed(scope.project.name, scope.project.archived)


@router.delete("/{name}")
@allow(Who.OWNERS)
def delete_project(visit: Visiting) -> Done:
    """With all its texts and answers. This cannot be undone."""
    managing.delete_project(visit.handle)
    return Done(None, "Deleted the project")


@router.get("/{name}/dashboard")
@allow(Who.OWNERS)
def get_dashboard(visit: Visiting) -> Dashboard:
    with visit.read() as scope:
        details = round_details(scope)
        return Dashboard(
            progress.count_by_source(scope),
            progress.count_by_label(scope),
            [point._asdict() for point in learning_curve(scope)],
            details.get("auto_accuracy"),
            dict(details.get("accuracy_by_import", ())),
            details.get("forecast"),
        )


@router.get("/{name}/settings")
@allow(Who.OWNERS)
def get_settings(visit: Visiting) -> Settings:
    with visit.read() as scope:
        return scope.project.settings


@router.patch("/{name}/settings")
@allow(Who.OWNERS)
def change_settings(visit: Visiting, changes: dict[str, Any]) -> Done:
    """Give any of the settings. Raising the budget or the target resumes the loop."""
    with visit.write() as scope:
        return managing.change_settings(scope, changes)


@router.post("/{name}/finish")
@allow(Who.OWNERS)
def finish(visit: Visiting) -> Done:
    """Stop asking, and auto-label every confident text."""
    with visit.write() as scope:
        managing.set_finished(scope, True)
    return Done(None, "Finishing")


@router.post("/{name}/resume")
@allow(Who.OWNERS)
def resume(visit: Visiting, changes: dict[str, Any] | None = None) -> Done:
    """Carry on, with a larger budget or target if need be."""
    with visit.write() as scope:
        managing.resume(scope, changes or {})
    return Done(None, "Labelling again")


@router.post("/{name}/retry")
@allow(Who.OWNERS)
def retry(visit: Visiting) -> Done:
    """Run a round now, and try a failed job or download again."""
    with visit.write() as scope:
        managing.retry(scope)
    return Done(None, "Trying again")


@router.get("/{name}/actions")
@allow(Who.OWNERS)
def list_changes(visit: Visiting, offset: Offset = 0) -> list[actions.LoggedAction]:
    """Fifty at a time, newest first."""
    with visit.read() as scope:
        return actions.recent_changes(scope, offset)


@router.post("/{name}/actions/{action_id}/undo")
@allow(Who.MEMBERS)
def undo(visit: Visiting, action_id: Id) -> Done:
    """Take back the `action` that a change returned. Annotators can undo their own answers."""
    with visit.write() as scope:
        return undoing.undo(scope, action_id, only_own=not visit.is_owner)
