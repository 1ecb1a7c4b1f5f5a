from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewlabel.learning import lessons, pool
from fewlabel.learning.round import Trainer
from fewlabel.settings import SAMPLINGS
from fewlabel.terms import How, LabelSpec, Reason, StopReason


def in_turn(size, labels=3):
    return [(number % labels,) for number in range(size)]


def test_label_names_alone_give_a_first_model_but_no_auto_labels(support_job):
    job = support_job()

    result = job.run()

    assert job.share_right(job.free()) > 0.6
    assert not result.predictions.auto.any()
    assert result.accuracy is None
    assert {question.reason for question in result.queue[:10]} == {Reason.TYPICAL}


def test_keywords_and_descriptions_stand_in_for_meaningless_names(support_job):
    job = support_job()
    names = [label.name for label in job.request.labels]
    for field in ("keywords", "description"):
        said = [{field: (name,) if field == "keywords" else name} for name in names]

        job.run(labels=[LabelSpec(f"c{n}", **each) for n, each in enumerate(said)])

        assert job.share_right(job.free()) > 0.55


def test_the_budget_stops_the_loop_and_every_confident_text_is_auto_labelled(support_job):
    job = support_job(budget=100, target_accuracy=1)

    result = job.play()

    free, predictions = job.free(), result.predictions
    assert (result.stop_reason, result.queue, len(free)) == (StopReason.BUDGET, [], 500)
    assert np.flatnonzero(predictions.auto).tolist() == [
        number for number in free if predictions.confidence[number] > 0.85
    ]
    assert predictions.auto.sum() > 250
    assert job.share_right(np.flatnonzero(predictions.auto)) > 0.9
    assert result.accuracy.lower < job.share_right(free) > 0.88
    assert sorted(result.auto_accuracy_by_label) == list(range(6))


def test_a_low_target_stops_the_loop_early_and_truthfully(support_job):
    job = support_job(target_accuracy=0.75)

    result = job.play()

    assert result.stop_reason is StopReason.TARGET
    assert len(job.request.answers) <= 150
    assert job.share_right(job.free()) >= result.accuracy.lower >= 0.75


def test_auto_labels_grow_evenly_and_survive_a_resumed_loop(word_job):
    job = word_job(in_turn(900), target_accuracy=1)
    predictions = job.play(rounds=6).predictions
    assert np.bincount(predictions.guess[predictions.auto]).tolist() == [60, 60, 60]

    finished = job.run(finish=True)
    resumed = job.run()

    assert (finished.stop_reason, resumed.stop_reason) == (StopReason.USER, None)
    assert resumed.predictions.auto.sum() > 0.95 * finished.predictions.auto.sum() > 600


def test_auto_labels_that_lose_the_models_support_are_withdrawn(word_job):
    job = word_job(in_turn(300), budget=60, target_accuracy=1)
    before = job.play().predictions
    swapped = [
        replace(answer, labels=((answer.labels[0] + 1) % 3,), how=How.PICKED, asking=None)
        for answer in job.request.answers
    ]

    after = job.run(answers=swapped).predictions

    kept = np.flatnonzero(after.auto)
    assert before.auto.sum() > 150
    assert all(after.labels_of(number) != before.labels_of(number) for number in kept)
    assert len(kept) <= 180


def test_answers_that_are_all_the_same_auto_label_nothing_and_say_why(word_job):
    job = word_job([(0,)] * 200, target_accuracy=0.5)

    result = job.play(rounds=6)

    assert result.stop_reason is None
    assert "the same" in result.note
    assert not job.run(finish=True).predictions.auto.any()


@given(
    texts=st.lists(st.text(min_size=1, max_size=12), min_size=1, max_size=14),
    labels=st.integers(1, 4),
    multi_label=st.booleans(),
    sampling=st.sampled_from(SAMPLINGS),
)
def test_any_tiny_project_offers_each_text_once_and_ends(
    word_job, texts, labels, multi_label, sampling
):
    truth = in_turn(len(texts), labels)
    job = word_job(truth, labels, batch=5, multi_label=multi_label, sampling=sampling)
    job.texts = texts

    result = job.play()

    assert result.stop_reason is StopReason.EXHAUSTED
    assert sorted(answer.number for answer in job.request.answers) == list(range(len(texts)))
    assert np.isfinite(result.predictions.confidence).all()


def test_labels_can_be_added_and_merged_between_rounds(word_job):
    job = word_job(in_turn(300), labels=0)
    assert len(job.run().queue) == 30
    job.give(range(30))
    job.change(labels=[LabelSpec(name) for name in ("one", "two", "three", "unused")])
    job.run()
    assert job.share_right(job.free()) > 0.95

    job.truth = [(min(label, 1),) for (label,) in job.truth]
    job.change(labels=job.request.labels[:2], answers=[])
    job.give(range(30))

    assert set(job.run().predictions.label_sets) == {(0,), (1,)}
    assert job.share_right(job.free()) > 0.95


def test_a_fresh_trainer_takes_over_with_the_same_result(support_job):
    job = support_job()
    job.play(rounds=3)
    job.answer()

    warm, fresh = (each.run(job.corpus, job.request) for each in (job.trainer, Trainer()))

    assert warm.queue == fresh.queue
    assert warm.accuracy == fresh.accuracy


def test_skipped_texts_are_never_asked_or_labelled(word_job):
    job = word_job(in_turn(300), budget=60)
    job.play(rounds=4)
    skipped = job.free()[::2]
    job.change(skipped=skipped)

    predictions = job.play().predictions

    assert not {answer.number for answer in job.request.answers} & set(skipped.tolist())
    assert not predictions.auto[skipped].any()
    assert {predictions.labels_of(number) for number in skipped} == {None}


def test_rounds_run_while_encoding_goes_on_but_the_target_waits(support_job):
    job = support_job(target_accuracy=0.5)
    whole, meaning = job.corpus, job.corpus.meaning

    def only_ready(numbers):
        assert np.isin(numbers, job.corpus.ready).all()
        return meaning.vectors(numbers)

    job.corpus = replace(whole, ready=np.arange(256), meaning=replace(meaning, vectors=only_ready))
    job.give(range(580, 600), How.PICKED)
    result = job.play(rounds=6)
    assert result.stop_reason is None
    assert result.accuracy.lower > 0.5
    assert max(question.number for question in result.queue) < 256
    assert set(range(580, 600)) <= set(result.held_out)

    job.corpus = replace(job.corpus, ready=whole.ready)

    assert job.run().stop_reason is StopReason.TARGET


def test_an_encoder_that_arrives_later_is_used(support_job):
    job = support_job()
    with_encoder, job.corpus = job.corpus, replace(job.corpus, meaning=None)
    job.give(range(20))
    job.run()
    on_wording = job.share_right(job.free())

    job.corpus = with_encoder
    job.run()

    assert job.share_right(job.free()) > on_wording + 0.05


def test_texts_outside_the_pool_are_asked_and_labelled_as_well(support_job, monkeypatch):
    monkeypatch.setattr(pool, "POOL_SIZE", 250)
    monkeypatch.setattr(pool, "VISITORS", 50)
    job = support_job(budget=80, target_accuracy=1)
    assert (job.run().predictions.guess >= 0).sum() == 300

    result = job.play()

    assert (result.predictions.guess[job.free()] >= 0).all()
    assert result.accuracy.lower < job.share_right(job.free()) > 0.85


def test_of_too_many_imported_answers_the_scarce_labels_are_kept(word_job, monkeypatch):
    monkeypatch.setattr(lessons, "MOST_LESSONS", 60)
    job = word_job([(0,)] * 400 + in_turn(150))
    job.give(range(430))

    result = job.run(finish=True)

    assert np.bincount([job.truth[number][0] for number in result.held_out]).tolist() == [
        40,
        10,
        10,
    ]
    assert job.share_right(job.free()) > 0.9
    assert result.accuracy is None


def test_a_rare_label_is_hunted_down_before_the_target_is_declared(support_job):
    job = support_job(keep=lambda labels: (labels != 0) | (np.cumsum(labels == 0) <= 8))
    job.change(settings=job.request.settings.changed(target_accuracy=0.7))

    result = job.play()

    answers = job.request.answers
    found = [answer for answer in answers if answer.labels == (0,)]
    guessed = [n for n in job.free() if job.truth[n] == result.predictions.labels_of(n) == (0,)]
    assert result.stop_reason is StopReason.TARGET
    assert sum(answer.asking.reason is Reason.RARE for answer in answers) >= 50
    assert len(found) + len(guessed) >= 7


def test_texts_added_later_get_their_own_less_certain_estimate(word_job):
    job = word_job(in_turn(600), target_accuracy=1)
    whole, job.corpus = job.corpus, replace(job.corpus, size=400, ready=np.arange(400))
    job.play(rounds=10)

    job.corpus = replace(whole, import_starts=(0, 400))
    old, new = job.run().accuracy_by_import.values()

    assert new.lower < old.lower


def test_texts_added_later_reopen_the_loop_until_they_are_checked(word_job):
    job = word_job(in_turn(600), target_accuracy=0.6)
    whole, job.corpus = job.corpus, replace(job.corpus, size=300, ready=np.arange(300))
    assert job.play().stop_reason is StopReason.TARGET

    job.corpus = replace(whole, import_starts=(0, 300))

    assert job.play().stop_reason is StopReason.TARGET
    checks = [a.number for a in job.request.answers if a.asking.reason is Reason.CHECK]
    assert sum(number >= 300 for number in checks) >= 10


def test_several_labels_a_text_go_through_the_same_loop(word_job):
    truth = [[(0,), (1,), (2,), (0, 1), (1, 2), ()][number % 6] for number in range(600)]
    job = word_job(truth, multi_label=True, budget=120, target_accuracy=1)

    result = job.play()

    assert job.share_right(job.free()) > 0.9
    assert job.share_right(np.flatnonzero(result.predictions.auto)) > 0.9
    assert result.accuracy.estimate > 0.85
    assert {(), (0, 1)} <= set(result.predictions.label_sets)


@pytest.mark.parametrize("learner", ["logistic", "overlap"])
def test_another_learner_drives_the_same_loop_and_gets_no_help(word_job, learner):
    job = word_job(in_turn(400), learner=learner, budget=100, target_accuracy=1)
    assert job.run().predictions.labels_of(0) is None

    result = job.play()

    assert result.stop_reason is StopReason.BUDGET
    assert result.accuracy.lower < job.share_right(job.free()) > 0.7
