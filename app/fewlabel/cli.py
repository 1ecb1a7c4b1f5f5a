"""The command line: a thin wrapper of the Python API."""

import getpass
import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

import fewlabel
from fewlabel import cli_options as options
from fewlabel.errors import FewlabelError
from fewlabel.phrases import counted, percent, split_names

app = typer.Typer(
    help="Label a few hundred texts; get thousands labelled. Start with: fewlabel demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
users = typer.Typer(help="Manage accounts.", no_args_is_help=True)
app.add_typer(users, name="user")

Name = Annotated[str, typer.Argument(metavar="PROJECT", help="The project's name.")]
Port = Annotated[int | None, typer.Option(help="By default 8750, or any free one.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")]
Format = Annotated[str | None, typer.Option(help="By default, the extension says which.")]
Rows = Annotated[int | None, typer.Option(min=1, help="Use only the first N rows.")]
Seed = Annotated[int, typer.Option(min=0)]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("fewlabel"))
        raise typer.Exit


@app.callback()
def before_any_command(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the release.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(port: Port = None, no_browser: NoBrowser = False) -> None:
    """Serve, with a sample project."""
    fewlabel.serve(port=port, browser=not no_browser, sample=True)


@app.command()
def serve(
    file: Annotated[Path | None, typer.Argument(help="Open on this file's preview.")] = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs accounts.")] = "127.0.0.1",
    port: Port = None,
    no_browser: NoBrowser = False,
    public_url: Annotated[str | None, typer.Option(help="The address behind a proxy.")] = None,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Others do the jobs.")] = False,
) -> None:
    """Run the app. Example: fewlabel serve tickets.csv"""
    fewlabel.serve(
        file,
        host=host,
        port=port,
        public_url=public_url,
        browser=not no_browser,
        worker=not no_worker,
    )


@app.command("import")
@options.with_settings
def import_data(name: Name, file: Path, *, given: options.Given) -> None:
    """Create a project or add to it. Example: fewlabel import shop a.csv --labels late,lost"""
    report = fewlabel.Project(name).import_data(
        file, **given.columns, **given.labels, **given.settings
    )
    print(report.summary, *report.notes, sep="\n")


@app.command()
def train(
    name: Name,
    finish: Annotated[
        bool, typer.Option("--finish", help="Stop, and auto-label all it can.")
    ] = False,
) -> None:
    """Encode the texts and run a round now. Example: fewlabel train shop --finish"""
    with _progress_bars() as show:
        project = fewlabel.Project(name)
        status = project.train(finish=finish, on_progress=show)
    if status.encoder_problem:
        print(f"Trained on wording alone. {status.encoder_problem}", file=sys.stderr)
    _print_status(project)


@app.command()
def status(name: Annotated[str | None, typer.Argument(metavar="[PROJECT]")] = None) -> None:
    """Say how far one project, or each, has come."""
    for each in [name] if name else fewlabel.list_projects():
        _print_status(fewlabel.Project(each))


@app.command()
def export(
    name: Name,
    out: Path,
    include: Annotated[str, typer.Option(help="Whose labels: human, auto or all.")] = "auto",
    labelled_only: Annotated[
        bool, typer.Option("--labelled-only", help="Leave out the rest.")
    ] = False,
    format: Format = None,
    votes: Annotated[bool, typer.Option("--votes", help="Add every person's answer.")] = False,
    import_id: Annotated[int | None, typer.Option("--import", help="Only this import.")] = None,
) -> None:
    """Write the labelled dataset. Example: fewlabel export shop out.csv --include all"""
    project = fewlabel.Project(name)
    report = project.export(
        out,
        format=format,
        include=include.lower(),
        labelled_only=labelled_only,
        with_votes=votes,
        import_id=import_id,
    )
    print(f"Wrote {counted(report.rows, 'row')} to {out}, {report.labelled_rows:,} with a label.")
    if include.lower() != "human" and project.status().state != "finished":
        print("The loop has not finished; `fewlabel train --finish` labels all that it can.")
    for note in report.notes:
        print(note)


@app.command()
def card(name: Name) -> None:
    """Print the dataset card. Example: fewlabel card shop > README.md"""
    print(fewlabel.Project(name).dataset_card(), end="")


@app.command()
def export_model(name: Name, out: Path) -> None:
    """Save the model as one file. Example: fewlabel export-model shop shop.model"""
    with _progress_bars() as show:
        fewlabel.Project(name).export_model(out, on_progress=show)
    print(f"Wrote the model to {out}.")


@app.command()
def predict(
    model: Path,
    file: Path,
    out: Annotated[Path | None, typer.Option(help="By default, JSONL is printed.")] = None,
    text: options.TextColumns = None,
    format: Format = None,
    encoder: Annotated[str | None, typer.Option(help="Where the model's encoder is now.")] = None,
) -> None:
    """Label a file with a saved model. Example: fewlabel predict shop.model new.csv"""
    report = fewlabel.predict(
        model, file, out or sys.stdout.buffer, text=text, format=format, encoder=encoder
    )
    for note in report.notes:
        print(note, file=sys.stderr)


@app.command()
@options.with_settings
def simulate(
    file: Path,
    rows: Rows = None,
    seed: Seed = 0,
    noise: Annotated[float, typer.Option(min=0, max=1, help="The share of wrong answers.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print an object a round.")] = False,
    out: Annotated[Path | None, typer.Option(help="Write the final rows here.")] = None,
    *,
    given: options.Given,
) -> None:
    """Run the loop with a file's own labels as the answers. Example: fewlabel simulate a.csv"""
    from fewlabel import simulation

    for report in simulation.simulate(
        file, **given.for_simulation(), rows=rows, seed=seed, noise=noise, out=out
    ):
        figures = report.as_dict()
        print(json.dumps(figures) if as_json else _round_in_words(figures), flush=True)


@app.command()
@options.with_settings
def compare(
    file: Path,
    learners: Annotated[
        str | None, typer.Option(help="Names, with commas; by default all.")
    ] = None,
    rows: Rows = None,
    seed: Seed = 0,
    out: Annotated[Path, typer.Option(help="The plot, as SVG.")] = Path("compare.svg"),
    *,
    given: options.Given,
) -> None:
    """Plot every learner's curve on a labelled file. Example: fewlabel compare a.csv"""
    from fewlabel import compare as comparing

    names = split_names(learners)
    if not names:
        for reason in comparing.left_out(multi_label=bool(given.settings["multi_label"])).values():
            print(reason, file=sys.stderr)
    curves = []
    for curve in comparing.compare(
        file, **given.for_simulation(), learners=names, rows=rows, seed=seed
    ):
        answers, accuracy = curve.points[-1]
        print(
            f"{curve.learner:18} {accuracy:6.1%} at {answers} answers,",
            f"{curve.seconds:.2f} s a round",
            flush=True,
        )
        curves.append(curve)
        comparing.write_plot(curves, out)
    print(f"Wrote the plot to {out}.")


@app.command()
def worker() -> None:
    """Do jobs for servers that share a PostgreSQL database."""
    from fewlabel import api

    print("The worker is running (Ctrl+C stops it)", flush=True)
    try:
        api.work()
    except KeyboardInterrupt:
        os._exit(0)  # without waiting for jobs, which are safe to interrupt


@app.command()
def backup(out: Path) -> None:
    """Save all projects and accounts as one file. Example: fewlabel backup monday.db"""
    fewlabel.backup(out)
    print(f"Wrote the backup to {out}.")


@app.command()
def restore(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Drop what is there now.")] = False,
) -> None:
    """Bring back a backup. Example: fewlabel restore monday.db"""
    saved = fewlabel.restore(file, replace=replace)
    print(f"Restored {file}." + (f" What it replaced is saved as {saved}." if saved else ""))


@users.command("add")
def add_user(name: str) -> None:
    """Make an account. The password is asked for, or read from standard input."""
    fewlabel.add_user(name, _new_password())
    print(f"Made the account {name}.")


@users.command("password")
def set_password(name: str) -> None:
    """Set an account's password, which signs it out everywhere and revokes its API tokens."""
    fewlabel.set_password(name, _new_password())
    print(f"Changed the password of {name}, and ended their sessions and API tokens.")


@users.command("list")
def list_users() -> None:
    """List the accounts."""
    for name in fewlabel.list_users():
        print(name)


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    if (password := getpass.getpass("Password: ")) != getpass.getpass("Again: "):
        raise FewlabelError("The two passwords differ.")
    return password


def _print_status(project: "fewlabel.Project") -> None:
    status = project.status()
    stopped = f" ({status.stop_reason})" if status.stop_reason else ""
    line = (
        f"{status.name}: {status.state}{stopped}; {counted(status.texts, 'text')}, "
        f"{status.human_labels + status.accepted_labels:,} labelled by people, "
        f"{status.auto_labels:,} auto-labelled"
    )
    if status.estimate is not None and status.lower_bound is not None:
        line += f"; estimated {project.settings.measure} {percent(status.estimate, 1)}"
        line += f", at least {percent(status.lower_bound, 1)}"
    print(line + "." + (f" {status.note}" if status.note else ""))


def _round_in_words(figures: dict[str, Any]) -> str:
    shown = ("dataset_accuracy", "micro_f1", "estimate", "lower_bound", "auto_accuracy")
    parts = [f"{figures['human_labels']:4} answers", f"{figures['auto_labels']:5} auto-labels"]
    parts += [
        f"{k.replace('_', ' ')} {figures[k]:.1%}" for k in shown if figures.get(k) is not None
    ]
    return ", ".join(parts) + (
        f"; stopped: {figures['stop_reason']}" if figures["stop_reason"] else ""
    )


@contextmanager
def _progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    tasks: dict[str, Any] = {}
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bars:

        def show(what: str, done: int, total: int) -> None:
            if what not in tasks:
                tasks[what] = bars.add_task(what)
            bars.update(tasks[what], completed=done, total=total)

        yield show


def main() -> None:
    """Every error is one sentence on stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a pipe has a legacy code page
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(app(standalone_mode=False))
    except FewlabelError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        print(error.format_message(), file=sys.stderr)
        sys.exit(2)
