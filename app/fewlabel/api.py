"""The Python API. Heavy parts are imported by the calls that need them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote

from fewlabel import formats, frames
from fewlabel.errors import FewlabelError
from fewlabel.formats import Choices, WriteReport
from fewlabel.predicting import predicted
from fewlabel.projects import (
    accounts,
    answering,
    asking,
    backups,
    exporting,
    importing,
    managing,
    progress,
    reshaping,
    uploads,
    vectors,
)
from fewlabel.projects.dataset_card import dataset_card
from fewlabel.projects.labels import load_labels
from fewlabel.projects.sample import SAMPLE_PROJECT, import_sample
from fewlabel.projects.schema import open_store
from fewlabel.projects.scope import EncoderState, Handle
from fewlabel.settings import Settings
from fewlabel.terms import LabelSpec

if TYPE_CHECKING:
    from fewlabel.learning.portable import Model

AnyPath = str | PathLike[str]
OnProgress = Callable[[str, int, int], None]
TEXTS_TO_START_WITH = 5000  # of each import


@dataclass(frozen=True)
class AnnotationPage:
    """Shows itself in a notebook cell."""

    url: str
    height: int

    def _repr_html_(self) -> str:
        size = f'width="100%" height="{self.height:d}"'
        return f'<iframe src="{escape(self.url)}" title="Fewlabel" {size} frameborder="0"></iframe>'


class Project:
    """A project by name, in the same data folder as the app. `import_data` creates it."""

    def __init__(self, name: str) -> None:
        self._handle = Handle(open_store(), name)
        self.name = name

    def __repr__(self) -> str:
        return f"Project({self.name!r})"

    def import_data(
        self,
        data: AnyPath | Iterable[Any],
        *,
        text: str | Sequence[str] | None = None,
        label: str | None = None,
        id: str | None = None,
        sheet: str | None = None,
        labels: Sequence[str] = (),
        codebook: AnyPath | None = None,
        **settings: Any,
    ) -> importing.ImportReport:
        """Add a file, a folder, a list of texts or rows, or a pandas or Polars DataFrame."""
        choices = Choices(None if text is None else _names(text), label, id, sheet)
        with frames.as_file(data) as path:
            return importing.import_file(
                self._handle.store,
                self.name,
                path,
                choices=choices,
                labels=label_specs(labels, codebook),
                settings=settings,
            )

    @property
    def labels(self) -> list[str]:
        with self._handle.read() as scope:
            return [label.name for label in load_labels(scope).live]

    @property
    def settings(self) -> Settings:
        with self._handle.read() as scope:
            return scope.project.settings

    def add_labels(self, *names: str) -> None:
        with self._handle.write() as scope:
            reshaping.add_labels(scope, label_specs(names))

    def change_settings(self, **settings: Any) -> None:
        with self._handle.write() as scope:
            managing.change_settings(scope, settings)

    def status(self) -> progress.Status:
        with self._handle.read() as scope:
            return progress.status(scope)

    def ask(self) -> asking.Question | None:
        """The next text, after a round if one is due. None once the loop has stopped."""
        if self._catch_up():
            self._catch_up()  # the round may have just stopped the loop, with texts still to encode
        with self._handle.write() as scope:
            return asking.ask(scope)

    def _catch_up(self) -> bool:
        """What a worker would do by now. Returns whether a round ran."""
        from fewlabel.worker import training

        with self._handle.read() as scope:
            stopped = asking.why_stopped(scope)
            enough = scope.project.encoded + vectors.count_missing(scope, TEXTS_TO_START_WITH)
        training.encode_now(self._handle, lambda *_: None, at_least=None if stopped else enough)
        with self._handle.read() as scope:
            due = progress.round_is_due(scope)
        if due:
            training.run_round(self._handle)
        return due

    def answer(self, text_id: int, labels: str | int | Iterable[str | int]) -> None:
        """An empty list means "none of these"."""
        with self._handle.write() as scope:
            answering.answer(scope, int(text_id), _names(labels))

    def skip(self, text_id: int) -> None:
        with self._handle.write() as scope:
            answering.skip(scope, int(text_id))

    def train(
        self, *, finish: bool = False, on_progress: OnProgress | None = None
    ) -> progress.Status:
        """Encode every text and run a round now. `finish` also stops the loop."""
        from fewlabel.worker import training

        with self._handle.write() as scope:
            if scope.project.encoder_state == EncoderState.FAILED:
                managing.retry(scope)
        training.encode_now(self._handle, on_progress or (lambda *_: None))
        if finish:
            with self._handle.write() as scope:
                managing.set_finished(scope, True)
        training.run_round(self._handle, guess_all=True)
        return self.status()

    def annotate(self, *, height: int = 640) -> AnnotationPage:
        """The annotation page, served for as long as this Python process runs."""
        from fewlabel.serving import background_server

        self.status()  # refuses a project that does not exist
        address = background_server(self._handle.store.home, self._handle.store.url)
        return AnnotationPage(address + _annotate_path(self.name), height)

    def export(self, path: AnyPath, *, format: str | None = None, **options: Any) -> WriteReport:
        """Options: include ("human", "auto" or "all"), labelled_only, import_id, with_votes."""
        self._handle.store.check_may_overwrite(_path(path))
        with self._handle.read() as scope:
            return formats.write_file(exporting.dataset(scope, **options), _path(path), format)

    def rows(self, **options: Any) -> list[dict[str, Any]]:
        """What a JSONL export would hold. It takes the options of `export`."""
        with self._handle.read() as scope:
            return frames.as_rows(exporting.dataset(scope, **options))

    def to_pandas(self, **options: Any) -> Any:
        import pandas

        return pandas.DataFrame(self.rows(**options))

    def to_polars(self, **options: Any) -> Any:
        import polars

        return polars.DataFrame(self.rows(**options), infer_schema_length=None, strict=False)

    def dataset_card(self) -> str:
        with self._handle.read() as scope:
            return dataset_card(scope)

    def export_model(self, path: AnyPath, *, on_progress: OnProgress | None = None) -> float:
        """Save the model as one file. Returns how often it agrees with the project's labels."""
        from fewlabel.worker import studying, training

        self._handle.store.check_may_overwrite(_path(path))
        training.encode_now(self._handle, on_progress or (lambda *_: None))
        return studying.export_model(self._handle, _path(path))

    def delete(self) -> None:
        managing.delete_project(self._handle)


def list_projects() -> list[str]:
    return [project.name for project in managing.list_projects(open_store())]


def label_specs(names: Sequence[str], codebook: AnyPath | None = None) -> list[LabelSpec]:
    if isinstance(names, str):
        raise FewlabelError("Give the labels as a list of names.")
    described = formats.read_codebook(_path(codebook)) if codebook else []
    return [*described, *map(LabelSpec, _names(names))]


def load_model(path: AnyPath, *, encoder: str | None = None) -> "Model":
    """A saved model, which needs no project or database."""
    from fewlabel.learning import portable

    return portable.load_model(_path(path), encoder=encoder)


def predict(
    model: AnyPath,
    file: AnyPath,
    out: AnyPath | IO[bytes],
    *,
    text: str | Sequence[str] | None = None,
    format: str | None = None,
    encoder: str | None = None,
) -> WriteReport:
    """Write the file's rows with a saved model's label and confidence for each."""
    columns = None if text is None else _names(text)
    dataset = predicted(load_model(model, encoder=encoder), _path(file), columns)
    if isinstance(out, str | PathLike):
        return formats.write_file(dataset, _path(out), format)
    return formats.write(dataset, out, format or "jsonl")


def serve(
    file: AnyPath | None = None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    public_url: str | None = None,
    browser: bool = True,
    worker: bool = True,
    sample: bool = False,
) -> None:
    """Run the app until it is interrupted. It opens on the file's preview, or on the sample."""
    from fewlabel.serving import run_server

    store = open_store()

    def first_page() -> str:
        if file is not None:
            return f"/import/{uploads.save_local(store, _path(file))}"
        if sample:
            import_sample(store)
        return _annotate_path(SAMPLE_PROJECT) if sample else "/"

    run_server(
        store,
        host=host,
        port=port,
        public_url=public_url,
        first_page=first_page,
        browser=browser,
        worker=worker,
    )


def work() -> None:
    """Run a worker until the process is ended."""
    from fewlabel.projects.tidying import tidy_now_and_hourly
    from fewlabel.worker import process

    tidy_now_and_hourly(store := open_store())
    process.work(store)


def backup(path: AnyPath) -> None:
    backups.back_up(open_store(), _path(path))


def restore(path: AnyPath, *, replace: bool = False) -> Path | None:
    """Returns where the data that was replaced has been saved, if there was any."""
    return backups.restore(open_store(), _path(path), replace=replace)


def add_user(name: str, password: str) -> None:
    accounts.add_account(open_store(), name, password)


def set_password(name: str, password: str) -> None:
    accounts.set_password(open_store(), name, password)


def list_users() -> list[str]:
    return [person.name for person in accounts.list_accounts(open_store())]


def _annotate_path(name: str) -> str:
    return f"/projects/{quote(name, safe='')}/annotate"


def _names(given: Any) -> list[str]:
    """One name or several. A DataFrame's labels may be numbers."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [str(name) for name in (given if several else [given])]


def _path(path: AnyPath) -> Path:
    return Path(path).expanduser()
