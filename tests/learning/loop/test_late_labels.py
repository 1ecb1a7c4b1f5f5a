from dataclasses import replace

import numpy as np
import pytest

from fewlabel.learning.inputs import Answer, Asking
from fewlabel.learning.late_labels import fair_tests, late_labels
from fewlabel.terms import How, Reason


def add_the_last_label_late(job, rounds):
    """Until then its texts get the label before it. Returns the auto-labels of that time."""
    truth, labels = job.truth, job.request.labels
    last = len(labels) - 1
    job.truth = [min(each, (last - 1,)) for each in truth]
    job.change(labels=labels[:last])
    job.play(rounds=rounds)
    before = job.run(finish=True).predictions.auto.copy()
    job.truth = truth
    earlier = [
        replace(answer, asking=replace(answer.asking, later_labels=(last,)))
        for answer in job.request.answers
    ]
    job.change(labels=labels, answers=earlier)
    return before


def test_a_late_label_reopens_the_estimate_and_keeps_the_auto_labels_unlike_it(support_job):
    job = support_job(target_accuracy=1)
    before = add_the_last_label_late(job, rounds=15)
    has_it = np.array(job.truth)[:, 0] == len(job.request.labels) - 1

    auto = job.run(finish=True).predictions.auto

    assert job.result.accuracy is job.result.auto_accuracy is None
    assert "A label was added" in job.result.note
    assert auto.sum() > before.sum() / 2
    assert job.share_right(np.flatnonzero(auto)) > 0.9
    assert auto[has_it].sum() < before[has_it].sum() / 4
    assert job.play(rounds=2).accuracy is not None


@pytest.mark.parametrize("examples", [0, 3])
def test_a_late_label_with_a_meaningless_name_is_known_by_its_examples(word_job, examples):
    job = word_job([(number % 4,) for number in range(2000)], labels=4, target_accuracy=1)
    before = add_the_last_label_late(job, rounds=10)
    job.give([number for number in job.free() if job.truth[number] == (3,)][:examples], How.PICKED)

    auto = np.flatnonzero(job.run(finish=True).predictions.auto)

    assert before.sum() > 1500
    assert (len(auto) > 800 and job.share_right(auto) > 0.95) if examples else not len(auto)


def test_the_target_waits_for_checks_that_could_use_the_new_label(word_job):
    job = word_job([(number % 3,) for number in range(2000)], target_accuracy=1)
    add_the_last_label_late(job, rounds=15)
    job.change(settings=job.request.settings.changed(target_accuracy=0.3))

    assert job.play().stop_reason == "target"
    fresh = fair_tests(job.request.answers)
    assert sum(answer.asking.reason is Reason.CHECK for answer in fresh) >= 20


def test_a_label_is_late_while_half_of_the_answers_lacked_it():
    def asked(*later):
        return Answer(0, (0,), How.ASKED, Asking(Reason.CHECK, (0,), 0.5, 0, 1, later))

    answers = [asked(1, 2), asked(2), asked(2), asked(), Answer(1, (2,), How.PICKED)]

    assert late_labels(answers) == {2}
    assert late_labels([*answers, *[asked()] * 3]) == set()
    assert fair_tests(answers) == [asked()]
    assert fair_tests(answers, but_for={2}) == answers[1:4]
