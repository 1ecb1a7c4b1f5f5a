"""A short account of a dataset, in Markdown, to keep beside its export."""

import re

from fewlabel.phrases import counted, percent
from fewlabel.projects import progress
from fewlabel.projects.rounds import round_details
from fewlabel.projects.scope import EncoderState, Scope
from fewlabel.projects.texts import imports_of
from fewlabel.terms import NONE_OF_THESE


def dataset_card(scope: Scope) -> str:
    project, status = scope.project, progress.status(scope)
    settings, details = project.settings, round_details(scope)
    files = ", ".join(_plain(found.file_name) for found in imports_of(scope))
    encoder = project.encoder if project.encoder_state == EncoderState.READY else "none"
    table = [
        f"| {_plain(row.label.name) if row.label else NONE_OF_THESE} "
        f"| {row.human:,} | {row.accepted:,} | {row.auto:,} | {row.guess:,} |"
        for row in progress.count_by_label(scope)
    ]
    of_auto = _interval(details.get("auto_accuracy"))
    wholly = ", as the share that are wholly right" if settings.multi_label else ""
    stop = f"stopped ({status.stop_reason})" if status.stop_reason else "not finished"
    return "\n".join(
        [
            f"# {_plain(project.name)}",
            "",
            f"{counted(status.texts, 'distinct text')} from {files}, labelled with Fewlabel. "
            f"People answered questions on {status.asked:,} of them; labelling has {stop}.",
            "",
            "## Who or what labelled each text",
            "",
            "| Label | A person | Accepted in bulk by a person | Auto-label | Guess |",
            "| --- | ---: | ---: | ---: | ---: |",
            *table,
            "",
            f"## Estimated {settings.measure}",
            "",
            f"- All the model's labels: {_interval(details.get('accuracy'))}",
            f"- Its confident ones (auto-labels){wholly}: {of_auto}",
            "",
            "These measure agreement with the people who answered, from guesses that the model "
            "made before it saw their answers. Each end of an interval is a one-sided 95% bound.",
            "",
            "## Settings",
            "",
            f"- Learner: {settings.learner}; sampling: {settings.sampling}",
            f"- Encoder: {_plain(encoder or '')}",
            f"- Budget: {settings.budget:,}; batch: {settings.batch:,}",
            f"- Threshold: {settings.threshold:g}; target: {settings.target_accuracy:g}",
            "",
        ]
    )


def _interval(figures: dict[str, float] | None) -> str:
    if figures is None:
        return "not known yet"
    estimate, lower, upper = (percent(figures[end], 1) for end in ("estimate", "lower", "upper"))
    return f"{estimate} ({lower} to {upper})"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&~$])", r"\\\1", text)
