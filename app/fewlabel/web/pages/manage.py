"""Managing a project: labels, settings, learners, team and the log of changes."""

from fastapi import APIRouter, Response

from fewlabel.learners import LEARNERS
from fewlabel.projects import actions, agreement, members, progress
from fewlabel.projects.labels import COLOURS
from fewlabel.projects.studies import StudyKind, load_study
from fewlabel.projects.texts import column_names
from fewlabel.settings import SAMPLINGS
from fewlabel.web.access import Visiting, Who, allow
from fewlabel.web.api.shared import Offset
from fewlabel.web.rendering import render

router = APIRouter(prefix="/projects/{name}", include_in_schema=False)


@router.get("/labels")
@allow(Who.OWNERS)
def labels(visit: Visiting, edit: int | None = None) -> Response:
    with visit.read() as scope:
        return render(
            visit,
            "labels.html",
            scope,
            rows=[row for row in progress.count_by_label(scope) if row.label],
            editing=edit,
            colours=COLOURS,
            study=load_study(scope, StudyKind.KEYWORDS),
        )


@router.get("/settings")
@allow(Who.OWNERS)
def settings(visit: Visiting) -> Response:
    with visit.read() as scope:
        columns = column_names(scope, with_text=False)
        return render(
            visit,
            "settings/general.html",
            scope,
            learners=LEARNERS,
            samplings=SAMPLINGS,
            columns=columns,
        )


@router.get("/compare")
@allow(Who.OWNERS)
def compare(visit: Visiting) -> Response:
    with visit.read() as scope:
        study = load_study(scope, StudyKind.COMPARISON)
        return render(visit, "settings/compare.html", scope, learners=LEARNERS, study=study)


@router.get("/team")
@allow(Who.OWNERS)
def team(visit: Visiting) -> Response:
    with visit.read() as scope:
        return render(
            visit,
            "settings/team.html",
            scope,
            members=members.list_members(scope),
            invitations=members.list_invitations(scope),
            agreement=agreement.agreement(scope),
        )


@router.get("/changes")
@allow(Who.OWNERS)
def changes(visit: Visiting, offset: Offset = 0) -> Response:
    with visit.read() as scope:
        return render(
            visit,
            "settings/changes.html",
            scope,
            changes=actions.recent_changes(scope, offset),
            offset=offset,
            page_size=actions.PAGE,
        )
