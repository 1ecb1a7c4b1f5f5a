"""Answers that people chose to give must teach the model without misleading it."""

import numpy as np
import pytest

from fewlabel.learning.inputs import Answer
from fewlabel.terms import How, LabelSpec


def texts_of(job, label):
    return [number for number in job.free().tolist() if job.truth[number] == (label,)]


def guessed(job, numbers):
    return np.array([job.result.predictions.labels_of(number)[0] for number in numbers])


@pytest.mark.parametrize("how", [How.IMPORTED, How.PICKED, How.ACCEPTED])
def test_many_answers_of_one_label_do_not_pull_other_texts_to_it(support_job, how):
    job = support_job(target_accuracy=1)
    job.play(rounds=2)
    others = np.setdiff1d(job.free(), texts_of(job, 0))
    before = job.share_right(others)

    job.give(texts_of(job, 0), how)
    job.run()

    assert job.share_right(others) > before - 0.03
    assert np.mean(guessed(job, others) == 0) < 0.05


@pytest.mark.parametrize("how", [How.PICKED, How.ACCEPTED])
def test_a_new_label_is_learnt_from_texts_that_were_sought_out(support_job, how):
    job = support_job()
    job.change(labels=[LabelSpec("new"), *job.request.labels[1:]])
    found = texts_of(job, 0)
    job.give(np.setdiff1d(job.free(), found)[::5], How.ASKED)

    job.give(found[: 15 if how is How.PICKED else 60], how)
    job.run()

    assert np.mean(guessed(job, texts_of(job, 0)) == 0) > 0.5


def test_correcting_auto_labels_leaves_the_others_and_the_estimate_standing(support_job):
    job = support_job(budget=100, target_accuracy=1)
    before = job.play()
    auto = np.flatnonzero(before.predictions.auto)
    # Texts that no model could get right: what a review of thousands of auto-labels turns up.
    surprises = [Answer(int(n), ((job.truth[n][0] + 1) % 6,), How.PICKED) for n in auto[::20]]

    after = job.run(answers=[*job.request.answers, *surprises])

    assert after.predictions.auto.sum() > 0.85 * (len(auto) - len(surprises))
    assert after.accuracy.estimate == pytest.approx(before.accuracy.estimate, abs=0.025)


def test_a_project_labelled_only_by_picking_learns_as_well_as_one_that_was_asked(support_job):
    right = []
    for how in (How.ASKED, How.PICKED):
        job = support_job()
        job.change(labels=[LabelSpec(letter) for letter in "abcdef"])
        job.give(range(150), how)
        job.run()
        right.append(job.share_right(job.free()))

    assert right[1] == pytest.approx(right[0], abs=0.02)
