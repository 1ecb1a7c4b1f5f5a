"""Templates, and what every page is given."""

from datetime import UTC, datetime
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from fewlabel.phrases import counted, join_names, percent
from fewlabel.projects.labels import load_labels
from fewlabel.projects.progress import worker_is_alive
from fewlabel.projects.scope import Scope
from fewlabel.terms import NONE_OF_THESE
from fewlabel.web.access import Visit
from fewlabel.web.excerpts import excerpt

templates = Environment(
    loader=FileSystemLoader(str(files("fewlabel.templates"))),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(
    breakable=lambda name: escape(name).replace("_", Markup("_<wbr>")),
    counted=counted,
    excerpt=excerpt,
    percent=percent,
    number="{:,}".format,
    moment=lambda seconds: datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds"),
)
templates.globals.update(
    NONE_OF_THESE=NONE_OF_THESE,
    zip=zip,
    join_names=join_names,
    query=lambda values={}, **more: urlencode(
        {key: value for key, value in (values | more).items() if value not in (None, "")}
    ),
)


def render(
    visit: Visit, template: str, scope: Scope | None = None, *, status: int = 200, **context: Any
) -> HTMLResponse:
    base = visit.site.prefix
    shared: dict[str, Any] = {"visit": visit, "base": base, "project": None}
    if scope:
        here = visit.url_of(scope.project.name)
        shared |= {
            "project": scope.project,
            "settings": scope.project.settings,
            "labels": load_labels(scope),
            "worker_is_alive": lambda: worker_is_alive(scope.db),
            "here": here,
            "api": f"{base}/api{here.removeprefix(base)}",
        }
    return HTMLResponse(templates.get_template(template).render(shared | context), status)
