import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewlabel.web.excerpts import LONGEST, excerpt


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("Refund the prerefund REFUNDS", "refund", ["Refund", "REFUND"]),
        ("not a late, parcel; a parcel", "“late parcel”", ["late, parcel"]),
        ("我的USB外卖很慢", "外卖 usb", ["USB", "外卖"]),
        ("a <b> & amp", "amp b (", ["b", "amp"]),
    ],
)
def test_the_searched_words_are_marked(text, query, marked):
    assert re.findall("<mark>(.*?)</mark>", excerpt(text, query)) == marked


def test_a_long_text_is_shown_from_its_first_match():
    shown = excerpt("hay " * 5000 + "needle" + " hay" * 5000, "needle")

    assert 0 < shown.index("<mark>needle") < 100
    assert len(shown.striptags()) <= LONGEST + 1


@given(st.text("ab <>&\"'[(\\外", max_size=40), st.text('ab <>&"[(\\外', max_size=8))
def test_marking_changes_no_text_and_lets_no_markup_through(text, query):
    unmarked = re.sub("</?mark>", "", str(excerpt(text, query)))

    assert "<" not in unmarked
    assert html.unescape(unmarked) == text
