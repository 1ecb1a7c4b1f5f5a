import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from fewlabel.learning.calibration import Belief, Calibration, Cases, Evidence, confidence_of
from fewlabel.learning.forecast import forecast
from fewlabel.learning.inputs import Answer, Asking
from fewlabel.learning.results import Interval
from fewlabel.settings import Settings
from fewlabel.terms import How, Reason, StopReason


def cases(log_odds):
    return Cases(log_odds, np.zeros(len(log_odds), int), np.zeros(len(log_odds), int))


def calibrated(log_odds, right, rng):
    size = len(right)
    evidence = Evidence(cases(log_odds), right.astype(float), np.ones(size), np.zeros(size, bool))
    return Calibration(evidence, Belief(0.5, 0.25), 1, 1, rng)


@pytest.mark.parametrize(("slope", "slips"), [(1, 0), (0.6, 0), (1.4, 0), (1, 0.1)])
def test_the_bound_holds_and_the_estimate_is_close(slope, slips):
    rng, misses, holds = np.random.default_rng(0), [], []
    for _ in range(40):
        log_odds = rng.gamma(3, 1, 1000)
        chance = (1 - slips) * expit(slope * log_odds)
        calibration = calibrated(log_odds[:300], rng.random(300) < chance[:300], rng)
        draws = calibration.chances(cases(log_odds)).mean(axis=0)
        misses.append(abs(np.median(draws) - chance.mean()))
        holds.append(np.quantile(draws, 0.05) < chance.mean())

    assert np.mean(misses) < 0.025
    assert np.mean(holds) >= 0.85


@given(sureness=st.floats(0, 11), share_right=st.floats(0, 1))
def test_enough_blind_guesses_overrule_any_claim_of_the_learner(sureness, share_right):
    log_odds, right = np.full(1000, sureness), np.arange(1000) < 1000 * share_right

    chances = calibrated(log_odds, right, np.random.default_rng(0)).chances(cases(log_odds[:1]))

    assert confidence_of(chances)[0] <= chances.mean() == pytest.approx(share_right, abs=0.07)


def test_an_annotator_who_answers_at_random_gets_no_auto_labels_and_no_target(support_job):
    job = support_job(budget=150, target_accuracy=0.5)
    job.truth = [(label,) for label in np.random.default_rng(0).integers(6, size=600).tolist()]

    result = job.play()

    assert result.stop_reason is StopReason.BUDGET
    assert not result.predictions.auto.any()
    assert result.accuracy.lower < 1 / 6 + 0.02


def test_imported_labels_give_auto_labels_but_never_prove_the_target(support_job):
    job = support_job(target_accuracy=0.5)
    job.give(range(300), How.IMPORTED)

    assert (job.run().stop_reason, job.result.accuracy) == (None, None)
    auto = np.flatnonzero(job.run(finish=True).predictions.auto)
    assert len(auto) > 150
    assert job.share_right(auto) > 0.9


@pytest.mark.parametrize(("target", "least", "most"), [(0.85, 1, 60), (0.92, 100, 700)])
def test_the_forecast_follows_the_learning_curve(target, least, most):
    curve = [(answers, 1 - 1.5 / answers**0.5) for answers in range(50, 200, 10)]
    now = Interval(0.894, 0.845, 0.94)

    ahead = forecast(curve, 200, now, Settings(target_accuracy=target), free=5000)

    assert least <= ahead.more_answers <= most


def test_a_flat_curve_puts_the_target_out_of_reach():
    curve = [(answers, 0.8) for answers in range(50, 400, 10)]

    ahead = forecast(curve, 400, Interval(0.8, 0.76, 0.84), Settings(), free=50_000)

    assert ahead.more_answers is None


def test_imported_labels_that_are_unlike_the_rest_auto_label_nothing_untested(support_job):
    job = support_job()
    mostly_one_label = [n for n, labels in enumerate(job.truth) if labels == (0,) or n % 60 == 0]
    job.give(mostly_one_label)

    result = job.run(finish=True)

    assert not result.predictions.auto.any()
    assert "tested" in result.note


def test_accepting_auto_labels_in_bulk_does_not_throw_the_evidence_away(word_job):
    job = word_job([(number % 3,) for number in range(3000)], budget=60, target_accuracy=1)
    before = job.play().accuracy

    job.give(job.free()[:1200], How.ACCEPTED)

    assert job.run().accuracy.lower > before.lower - 0.02


@pytest.mark.parametrize("first_guess", [None, (0,)])
@pytest.mark.parametrize("learnable", [True, False])
def test_answers_that_outran_every_round_still_test_the_model(word_job, learnable, first_guess):
    job = word_job([(number % 3,) for number in range(2000)], target_accuracy=1)
    if not learnable:
        job.truth = [(label,) for label in np.random.default_rng(0).integers(3, size=2000).tolist()]
    untaught = Asking(Reason.CHECK, first_guess, 0.34, 0, job.corpus.size)
    job.change(answers=[Answer(n, job.truth[n], How.ASKED, untaught) for n in range(300)])

    accuracy = job.run().accuracy

    assert accuracy.estimate == pytest.approx(job.share_right(job.free()), abs=0.05)
    assert accuracy.estimate - accuracy.lower < 0.07  # 150 random tests give at most 0.067
