import csv
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabel.learning import overview
from fewlabel.learning.encoding import ENGLISH, load_encoder
from fewlabel.learning.inputs import Corpus, Meaning
from fewlabel.learning.overview import draw_map, find_topics
from fewlabel.learning.telling_words import telling_words

with (files("fewlabel") / "sample" / "support_messages.csv").open(encoding="utf-8") as sample:
    ROWS = list(csv.DictReader(sample))
TEXTS = [row["text"] for row in ROWS]
LABELS = np.array([row["label"] for row in ROWS])
BY_CHANCE = np.mean(LABELS[:, None] == LABELS)


def corpus_of(texts, meaning=None):
    return Corpus(len(texts), np.arange(len(texts)), lambda ns: [texts[n] for n in ns], meaning)


def next_to_their_own_label(points):
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(apart, np.inf)
    return np.mean(LABELS[apart.argmin(axis=1)] == LABELS)


def in_the_square(points):
    return bool(((points >= 0) & (points <= 1)).all())


@pytest.fixture(scope="module")
def meaning():
    encoder = load_encoder(ENGLISH)
    return Meaning(encoder.fingerprint, encoder.encode(TEXTS).__getitem__, encoder.encode)


@pytest.fixture(params=["meaning", "wording"])
def view(request):
    return request.getfixturevalue("meaning") if request.param == "meaning" else None


def test_texts_with_one_label_lie_together(view):
    points = draw_map(corpus_of(TEXTS, view), seed=0)

    assert points.shape == (len(TEXTS), 2)
    assert points.dtype == np.float32
    assert in_the_square(points)
    assert next_to_their_own_label(points) > (3 if view else 2) * BY_CHANCE


def test_a_large_corpus_is_read_in_parts_and_placed_among_the_landmarks(view, monkeypatch):
    for name, value in {"SAMPLE_SIZE": 300, "LANDMARKS": 200, "_TEXTS_AT_ONCE": 100}.items():
        monkeypatch.setattr(overview, name, value)
    sizes = []

    def noting(read):
        return lambda numbers: sizes.append(len(numbers)) or read(numbers)

    corpus = corpus_of(TEXTS, view and replace(view, vectors=noting(view.vectors)))

    points = draw_map(replace(corpus, texts=noting(corpus.texts)), seed=0)

    assert max(sizes) == 300
    assert in_the_square(points)
    assert next_to_their_own_label(points) > 2 * BY_CHANCE


def test_texts_that_are_not_ready_are_neither_read_nor_shown(meaning):
    ready = np.arange(0, len(TEXTS), 10)

    def vectors(numbers):
        assert np.isin(numbers, ready).all()
        return meaning.vectors(numbers)

    corpus = replace(corpus_of(TEXTS, replace(meaning, vectors=vectors)), ready=ready)

    assert np.flatnonzero(~np.isnan(draw_map(corpus, seed=0)).any(axis=1)).tolist() == [*ready]
    assert {topic.example for topic in find_topics(corpus, seed=0)} <= {*ready}


def test_nothing_ready_gives_an_empty_map_and_no_topics():
    corpus = replace(corpus_of(TEXTS), ready=np.empty(0, np.intp))

    assert np.isnan(draw_map(corpus, seed=0)).all()
    assert find_topics(corpus, seed=0) == []


def test_one_seed_gives_one_result():
    corpus = corpus_of(TEXTS[:80])

    assert (draw_map(corpus, seed=3) == draw_map(corpus, seed=3)).all()
    assert find_topics(corpus, seed=3) == find_topics(corpus, seed=3)


def test_topics_suggest_the_labels(view):
    topics = find_topics(corpus_of(TEXTS, view), seed=0)

    shares = [topic.share for topic in topics]
    assert 6 <= len(topics) <= 12
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
    assert len({LABELS[topic.example] for topic in topics}) >= 4
    words = {word for topic in topics for word in topic.words}
    assert words >= {"return", "account", "app"}
    assert not words & {"the", "my", "and", "doesn"}


def test_topics_follow_the_subject_and_are_not_named_by_fillers(meaning):
    topics = find_topics(corpus_of(TEXTS, meaning), seed=0)

    assert {LABELS[topic.example] for topic in topics} == set(LABELS)
    assert not {topic.words[0] for topic in topics} & {"does", "did", "hi", "said", "like"}


def test_chinese_topics_are_told_by_whole_words():
    rng = np.random.default_rng(0)
    subjects = ["快递员", "信用卡", "密码", "退货", "天气预报", "篮球"]

    def filler():
        return "".join(map(chr, rng.integers(0x5000, 0x6000, 3)))

    texts = [f"{filler()}{subject}{filler()}。" for subject in subjects * 30]

    topics = find_topics(corpus_of(texts), seed=0)

    assert {topic.words[0] for topic in topics} == set(subjects)
    assert all(topic.words[0] in texts[topic.example] for topic in topics)


def test_telling_words_leave_out_shared_words_numbers_and_near_repeats():
    texts = ["Hello, the refund of 2024", "hello refunds, refund"] * 5 + ["hello parcel"] * 10

    assert telling_words(texts, np.repeat([0, 1], 10)) == [["refund"], ["parcel"]]


def test_characters_that_a_mark_or_a_space_parts_are_not_joined():
    assert telling_words(["好，吃 a b", "密码"], np.array([0, 1])) == [[], ["密码"]]


def test_erased_texts_have_no_part_in_the_topics():
    texts = [text if number % 2 else "" for number, text in enumerate(TEXTS[:200])]

    topics = find_topics(corpus_of(texts), seed=0)

    assert all(texts[topic.example] for topic in topics)
    assert all(topic.words for topic in topics)


@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_a_few_texts_get_their_own_points_and_one_topic(view, size):
    corpus = corpus_of(TEXTS[:size], view)

    points, (topic,) = draw_map(corpus, seed=0), find_topics(corpus, seed=0)

    assert in_the_square(points)
    assert len(np.unique(points, axis=0)) == size
    assert topic.share == 1
    assert topic.words


@pytest.mark.filterwarnings("error")
@settings(max_examples=30)
@given(
    st.lists(st.sampled_from(["", "!", "?!", "cat", "cat."]) | st.text(max_size=20), max_size=40),
    st.booleans(),
)
def test_any_texts_give_a_map_and_topics(texts, all_mean_the_same):
    vectors = np.array([[bool(text)] * 4 for text in texts], np.float32)
    same = Meaning("same", vectors.__getitem__, lambda words: np.ones((len(words), 4)))
    corpus = corpus_of(texts, same if all_mean_the_same else None)

    points, topics = draw_map(corpus, seed=0), find_topics(corpus, seed=0)

    assert points.shape == (len(texts), 2)
    assert in_the_square(points)
    assert sum(topic.share for topic in topics) == pytest.approx(int(any(map(str.strip, texts))))
