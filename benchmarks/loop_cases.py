"""The loop's figures that need more than `fewlabel simulate` prints.

    python benchmarks/loop_cases.py rare abstracts.csv
    python benchmarks/loop_cases.py review news.csv
    python benchmarks/loop_cases.py late news.csv
    python benchmarks/loop_cases.py growth reviews.csv

Each file needs `text` and `label` columns. For `growth` it should be far longer than 5,000 rows.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from runs import ROWS, read

from fewlabel.learning.inputs import Answer, Asking, RoundRequest
from fewlabel.learning.round import Trainer
from fewlabel.settings import Settings
from fewlabel.simulation import Simulation, corpus_of
from fewlabel.terms import How, LabelSpec

NO_TARGET = Settings(target_accuracy=1)
ANSWERS = 500


def rare(path: Path, seed: int) -> dict[str, float]:
    """How much of the rarest label the export with guesses holds, with default settings."""
    simulation = Simulation(read(path, None), settings=Settings(), seed=seed)
    *_, last = simulation.rounds()
    rarest = simulation.truth.sum(axis=0).argmin()
    given, wanted = simulation.outcome(last.predictions)[0][:, rarest], simulation.truth[:, rarest]
    return {
        "answers": len(simulation.answers),
        "found": given[wanted].mean(),
        "right when given": wanted[given].mean(),
    }


def review(path: Path, seed: int) -> dict[str, float]:
    """What one-sided answers do to the other texts, after 200 that were asked."""
    settings = NO_TARGET.changed(budget=200)
    simulation, trainer = Simulation(read(path), settings=settings, seed=seed), Trainer()
    *_, last = simulation.rounds(trainer)
    truth = [simulation.answer_to(number) for number in range(len(simulation.texts))]
    auto = np.random.default_rng(seed).permutation(np.flatnonzero(last.predictions.auto)).tolist()
    wrong = [n for n in auto if last.predictions.labels_of(n) != truth[n]]
    of_one_label = [n for n in auto if last.predictions.labels_of(n) == truth[n] == (0,)]
    steps = {
        "before": [],
        "40 corrected": [Answer(n, truth[n], How.PICKED) for n in wrong[:40]],
        "400 of a label accepted": [Answer(n, truth[n], How.ACCEPTED) for n in of_one_label[:400]],
    }
    corpus, asked, figures = corpus_of(simulation.texts, "auto"), simulation.answers, {}
    labels = [LabelSpec(name) for name in simulation.names]
    for step, more in steps.items():
        simulation.answers = asked + more
        result = trainer.run(corpus, RoundRequest(labels, simulation.answers, settings, seed))
        report = simulation.report(result).as_dict()
        figures |= {
            f"{step}: {k}": report[k] for k in ("auto_labels", "model_accuracy", "estimate")
        }
    return figures


def late(path: Path, seed: int) -> dict[str, float]:
    """A label is added after 200 answers, in which its texts got the model's guess instead."""
    settings = NO_TARGET.changed(budget=200)
    simulation, trainer = Simulation(read(path), settings=settings), Trainer()
    corpus, names = corpus_of(simulation.texts, "auto"), simulation.names
    order = np.roll(range(len(names)), seed).tolist()  # each seed holds back another label
    labels, last = [LabelSpec(names[label]) for label in order], (len(names) - 1,)
    truth = [(order.index(*simulation.answer_to(number)),) for number in range(corpus.size)]
    answers: list[Answer] = []
    request = RoundRequest(labels[:-1], answers, settings, seed)
    while not (result := trainer.run(corpus, request)).stop_reason:
        known, guesses = len(answers), result.predictions
        for question in result.queue[: settings.batch]:
            number, guess = question.number, guesses.labels_of(question.number)
            asking = Asking(question.reason, guess, guesses.score[number], known, corpus.size)
            given = guess if truth[number] == last else truth[number]
            answers.append(Answer(number, given, How.ASKED, asking))
    earlier = [replace(a, asking=replace(a.asking, later_labels=last)) for a in answers]
    after = trainer.run(corpus, replace(request, labels=labels, answers=earlier)).predictions
    auto = np.flatnonzero(after.auto)
    return {
        "auto-labels kept": len(auto) / result.predictions.auto.sum(),
        "of those right": np.mean([after.labels_of(n) == truth[n] for n in auto] or np.nan),
    }


def growth(path: Path, seed: int) -> dict[str, float]:
    """Accuracy on the same unseen rows, with answers from the first 5,000 rows or from them all."""
    records, figures = read(path, None), {}
    unseen = {record.text.strip(): record.labels[0] for record in records[-2000:]}
    records = [record for record in records if record.text.strip() not in unseen]
    for rows in (ROWS, len(records)):
        simulation = Simulation(records[:rows], settings=NO_TARGET, seed=seed)
        *_, last = simulation.rounds()
        figures[f"{rows} rows: estimate's miss"] = (
            last.accuracy.estimate - simulation.report(last).model_accuracy
        )
        corpus = corpus_of([*simulation.texts, *unseen], "auto")
        labels = [LabelSpec(name) for name in simulation.names]
        for count in (100, ANSWERS):
            request = RoundRequest(labels, simulation.answers[:count], NO_TARGET, seed, finish=True)
            guess = Trainer().run(corpus, request).predictions.labels_of
            pairs = enumerate(unseen.values(), len(simulation.texts))
            right = [simulation.names[guess(number)[0]] == name for number, name in pairs]
            figures[f"{rows} rows: accuracy at {count}"] = np.mean(right)
    return figures


def main() -> None:
    cases = {case.__name__: case for case in (rare, review, late, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    runs = [cases[options.case](options.file, seed) for seed in range(options.seeds)]
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name}: {np.nanmean(values):.3f} ({', '.join(f'{each:.3f}' for each in values)})")


if __name__ == "__main__":
    main()
