import subprocess
import sys

import pytest

from fewlabel.errors import FewlabelError, TooLargeError
from fewlabel.formats import Choices, Vote, label_key, limits, preview, read_records


def test_a_repeated_id_is_named(save, read):
    path = save("id,text\nk7,red kettle\nk7,blue kettle\n")

    with pytest.raises(FewlabelError, match='"k7" repeats on line 3'):
        read(path, id="id")
    assert len(read(path).records) == 2


def test_spaces_and_case_do_not_make_a_new_label(save, read):
    reading = read(save("text,label\na,Late box\nb, late  BOX\nc,late\xa0box\u200b\nd, \n"))

    assert [labels for _, labels in reading.pairs] == [("Late box",)] * 3 + [None]
    assert label_key("CAFE\u0301 ") == label_key("ｃafé") != label_key("cafe")


def test_several_labels_share_a_cell(save, read):
    path = save("text,label\na,x | y\nb,y\n")

    assert read(path, multi_label=True).pairs == [("a", ("x", "y")), ("b", ("y",))]
    with pytest.raises(FewlabelError, match="looks like several labels"):
        read(path)


def test_a_list_that_pandas_printed_is_a_list(save, read):
    reading = read(save("text,label\na,\"['x', 'y']\"\nb,[]\nc,[unclear]\n"))

    assert reading.pairs == [("a", ("x", "y")), ("b", None), ("c", ("[unclear]",))]
    assert reading.multi_label


def test_a_label_column_of_another_name_is_used_only_when_chosen(save, read):
    path = save("ref,review,category\n1,the soup was cold,bad\n2,lovely bread and soup,good\n")

    assert read(path).pairs[0] == ("the soup was cold", None)
    assert read(path, label="Category").pairs[0] == ("the soup was cold", ("bad",))
    assert preview(path).suggested_label_column == "category"


def test_a_multi_label_import_finds_a_column_named_labels(save, read):
    path = save("text,Labels\nsoup,cold|late\n")

    assert read(path).pairs == [("soup", None)]
    assert read(path, multi_label=True).pairs == [("soup", ("cold", "late"))]
    assert preview(path, Choices(multi_label=True)).label_column == "Labels"
    assert read(save("text,labels,label\nsoup,x,y\n"), multi_label=True).pairs == [("soup", ("y",))]


def test_the_label_column_can_be_left_as_an_ordinary_one(save, read):
    record = read(save("text,label\na,x\n"), label="").records[0]

    assert (record.labels, record.values) == (None, {"text": "a", "label": "x"})


def test_text_columns_are_joined_and_unclear_ones_are_named(save, read):
    path = save("pros,cons\nvery warm soup,rather slow service\n,no bread at all\n")

    assert [record.text for record in read(path, text=["pros", "cons"]).records] == [
        "very warm soup\n\nrather slow service",
        "no bread at all",
    ]
    path = save("pros,cons\nvery warm soup,rather slow service\n")
    with pytest.raises(FewlabelError, match='choose the text column from "pros", "cons"'):
        read(path)
    assert (preview(path).text_columns, preview(path).problem) == (["pros"], None)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize("choice", [{"text": ["nope"]}, {"label": "nope"}, {"id": "nope"}])
def test_an_unknown_column_is_named_with_the_known_ones(save, read, name, choice):
    path = save("text\nhi\n" if name == "a.csv" else [{"text": "hi"}], name)

    with pytest.raises(FewlabelError, match='no column "nope"; the columns are "text"'):
        read(path, **choice)
    shown = preview(path, Choices(**choice))
    assert "nope" in shown.problem
    assert shown.rows[0][0] == "hi"


@pytest.mark.parametrize("rows", [3, 2_000])
def test_an_id_chosen_as_the_label_is_explained(save, read, rows):
    path = save("ticket_id,text\n" + "".join(f"T{n},hello\n" for n in range(rows)))

    with pytest.raises(FewlabelError, match=r"ticket_id.* ids? "):
        read(path, label="ticket_id")


def test_rows_that_nobody_signed_stay_apart(save, read):
    assert len(read(save("text,annotator,label\nbox,,\nbox,,\n")).records) == 2


def test_rows_of_several_people_become_votes(save, read):
    reading = read(
        save(
            "text,annotator,label,shop\n"
            "box,ann,late,N\nlid,ann,late,S\nbox,bob,lost,N\nlid,bob,lost,S\nbox,cy,Lost,N\n"
        )
    )

    assert reading.pairs == [("box", ("lost",)), ("lid", None)]
    assert reading.records[1].votes == (Vote("ann", ("late",)), Vote("bob", ("lost",)))
    assert reading.records[1].source is None
    assert reading.records[1].values == {"text": "lid", "annotator": ["ann", "bob"], "shop": "S"}


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("MAX_ROWS", "text\n" + "a\n" * 51, "50 rows"),
        ("MAX_TEXT_CHARS", "text\nok\n" + "a" * 51, "line 3 is over the limit of 50"),
        ("MAX_ROW_CHARS", "text\nok\n" + "a" * 99, "line 3 is over the limit of 50"),
        ("MAX_BYTES", "text\n" + "a\n" * 51, "unpacked"),
        ("MAX_COLUMNS", "text" + ",c" * 51 + "\na\n", "50 columns"),
    ],
)
def test_input_past_a_limit_is_refused(save, read, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 50)

    with pytest.raises(TooLargeError, match=message):
        read(save(content))


def test_too_many_rows_are_refused_before_the_first_is_given(save, read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)

    with pytest.raises(TooLargeError):
        next(iter(read_records(save("text\n" + "a\n" * 51))))
    assert len(read(save("text\n" + '"a\nb"\n' * 50)).records) == 50


def test_a_huge_file_is_refused_by_its_size_alone(save, read):
    path = save("text\n")
    with path.open("ab") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)

    with pytest.raises(TooLargeError, match="2 GB"):
        read(path)


def test_the_preview_counts_a_small_file_and_the_head_of_a_large_one(save):
    small = preview(save("Text,Label\na,x\nb,\nc,x\n"))
    large = preview(save("text,label\n" + "a,x\n" * 30_000 + "too,many,cells\n"))

    assert (small.format, small.columns, small.rows[1]) == ("CSV", ["Text", "Label"], ["b", ""])
    assert (small.row_count, small.labelled_rows, small.labels) == (3, 2, {"x": 2})
    assert (small.text_columns, small.label_column, small.complete) == (["Text"], "Label", True)
    assert (large.complete, large.problem, large.row_count) == (False, None, 20_000)


def test_the_preview_shows_the_rows_before_a_fault(save, tmp_path):
    shown = preview(save("text,label\na,x\nb,c,d\n"))

    assert shown.rows == [["a", "x"]]
    assert "line 3" in shown.problem
    assert "no file" in preview(tmp_path / "gone.csv").problem


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, fewlabel.formats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"pyarrow", "python_calamine", "xlsxwriter", "numpy"} & set(loaded)
