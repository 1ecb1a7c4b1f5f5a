from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fewlabel.phrases import join_names, percent, split_names
from fewlabel.predictions import as_exported
from fewlabel.projects.voting import Entry, Mark, Status, decide
from fewlabel.terms import How

people, label_sets = st.integers(1, 4), st.sampled_from([(), (1,), (2,), (1, 2)])
answers = st.builds(Entry, st.just(1), people, st.just(""), st.sampled_from(How), label_sets)
marks = st.sampled_from([Mark.SKIPPED, Mark.REOPENED, Mark.INCLUDED])
histories = st.lists(answers | st.builds(Entry, st.just(1), people, st.just(""), marks, st.none()))


@given(st.lists(st.tuples(people, label_sets), min_size=1))
def test_the_majority_of_each_persons_latest_answer_stands(said):
    verdict = decide([Entry(1, person, "", How.ASKED, labels) for person, labels in said])

    (winner, most), *others = Counter(dict(said).values()).most_common()
    tied = bool(others) and others[0][1] == most
    assert (verdict.status, verdict.labels) == (
        (Status.TIED, None) if tied else (Status.LABELLED, winner)
    )
    assert verdict.contested == bool(others)


@given(histories, label_sets)
def test_a_ruling_settles_whatever_came_before(history, labels):
    verdict = decide([*history, Entry(2, 1, "", How.PICKED, labels)], people_wanted=3)

    assert (verdict.labels, verdict.contested, verdict.wanted) == (labels, False, 0)


@given(histories)
def test_including_a_text_again_gives_back_its_verdict(history):
    excluded = [*history, Entry(2, 1, "", Mark.EXCLUDED, None)]

    assert decide(excluded).status == Status.EXCLUDED
    assert decide([*excluded, Entry(3, 1, "", Mark.INCLUDED, None)]) == decide(history)


@given(st.lists(st.text('ab ,，"', min_size=1).map(str.strip).filter(bool)))
def test_typed_names_come_back_as_they_were(names):
    assert split_names(join_names(names)) == names


def test_names_may_be_typed_with_chinese_commas():
    assert split_names('好评，差评, "慢，贵"，其他') == ["好评", "差评", "慢，贵", "其他"]


def test_a_share_below_one_is_never_shown_as_certain():
    assert [percent(0.9999), percent(0.9999, 1), percent(1.0)] == ["99%", "99.9%", "100%"]


def test_an_exported_confidence_stays_on_its_side_of_the_threshold():
    assert as_exported(np.float32([0.85, 0.85002, 0.9312, 1])).tolist() == [
        0.85,
        0.8501,
        0.9312,
        0.9999,
    ]
