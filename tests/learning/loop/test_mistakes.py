import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewlabel.learning.inputs import Answer
from fewlabel.learning.mistakes import usual_answers
from fewlabel.terms import How, LabelSpec


def answer_carelessly(job, answers, flipped):
    rng = np.random.default_rng(0)
    numbers = rng.permutation(job.corpus.size)[:answers].tolist()
    job.give(numbers[flipped:])
    slips = [
        Answer(n, ((job.truth[n][0] + int(rng.integers(1, 6))) % 6,), How.IMPORTED)
        for n in numbers[:flipped]
    ]
    job.change(answers=[*job.request.answers, *slips])
    return set(numbers[:flipped])


def test_a_wrong_answer_is_disputed(word_job):
    job = word_job([(number % 3,) for number in range(200)])
    job.give(range(60))

    result = job.run(answers=[*job.request.answers, Answer(60, (2,), How.PICKED)])

    assert [(each.number, each.labels) for each in result.disputed] == [(60, (0,))]
    assert result.held_out == {number: job.truth[number] for number in range(61)}


@pytest.mark.parametrize("answers", [200, 600])
@pytest.mark.parametrize("nameless", [False, True])
def test_flipped_answers_lead_the_disputes(support_job, answers, nameless):
    job = support_job()
    if nameless:
        job.change(labels=[LabelSpec(letter) for letter in "abcdef"])
    flipped = answer_carelessly(job, answers, answers // 10)

    leading = {each.number for each in job.run().disputed[: len(flipped)]}

    assert len(leading & flipped) >= 0.7 * len(flipped)


def test_a_kept_trainer_disputes_as_a_fresh_one_does(support_job):
    kept, fresh = support_job(), support_job()
    answer_carelessly(kept, 100, 10)
    kept.run()
    kept.change(answers=[], previous=None)
    for job in (kept, fresh):
        answer_carelessly(job, 200, 20)

    assert kept.run().disputed == fresh.run().disputed


@pytest.mark.parametrize("slip", [(), (0,), (0, 1, 2), (2,)])
def test_a_missing_or_extra_label_among_several_is_disputed(word_job, slip):
    job = word_job([(0,), (1,), (2,), (0, 1), (1, 2), ()] * 60, multi_label=True)
    job.give(range(180))

    result = job.run(answers=[*job.request.answers, Answer(183, slip, How.PICKED)])

    assert (result.disputed[0].number, result.disputed[0].labels) == (183, (0, 1))


@given(st.integers(0, 1000), st.integers(2, 30), st.integers(2, 6))
def test_an_answer_never_vouches_for_itself(seed, answers, labels):
    rng = np.random.default_rng(seed)
    held_out = rng.dirichlet(np.ones(labels), answers)
    targets = np.eye(labels)[rng.integers(labels, size=answers)]
    changed = np.vstack([np.roll(targets[0], 1), targets[1:]])

    before, after = (usual_answers(held_out, each, np.array([0])) for each in (targets, changed))

    assert before == pytest.approx(after)
    assert before.sum() == pytest.approx(1)
