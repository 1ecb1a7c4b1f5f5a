"""A project's dashboard, and its export page."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from fewlabel import formats
from fewlabel.projects import asking, exporting, progress
from fewlabel.projects.rounds import learning_curve, round_details
from fewlabel.projects.studies import StudyKind, load_study
from fewlabel.projects.texts import imports_of
from fewlabel.web.access import Visiting, Who, allow
from fewlabel.web.charts import accuracy_chart
from fewlabel.web.rendering import render

router = APIRouter(prefix="/projects/{name}", include_in_schema=False)


@router.get("")
@allow(Who.MEMBERS)
def dashboard(visit: Visiting) -> Response:
    with visit.read() as scope:
        if not visit.is_owner:
            return RedirectResponse(f"{visit.url_of(scope.project.name)}/annotate", 303)
        details = round_details(scope)
        return render(
            visit,
            "dashboard/page.html",
            scope,
            status_now=progress.status(scope),
            stopping=asking.why_stopped(scope),
            details=details,
            chart=accuracy_chart(learning_curve(scope), scope.project.settings.target_accuracy),
            by_source=progress.count_by_source(scope),
            by_label=progress.count_by_label(scope),
            imports=imports_of(scope),
            by_import=dict(details.get("accuracy_by_import", ())),
            training=progress.round_is_due(scope),
        )


@router.get("/export")
@allow(Who.OWNERS)
def export_page(visit: Visiting) -> Response:
    with visit.read() as scope:
        return render(
            visit,
            "export.html",
            scope,
            outlooks=exporting.outlooks(scope),
            finished=progress.is_finished(scope),
            stopping=asking.why_stopped(scope),
            formats=formats.EXPORT_FORMATS,
            label_studio_config=formats.label_studio_config,
            imports=imports_of(scope),
            model=load_study(scope, StudyKind.MODEL),
        )
