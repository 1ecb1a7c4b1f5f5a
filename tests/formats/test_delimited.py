import gzip

import pytest

from fewlabel.errors import FewlabelError

CLEAN = [("late, cold", ("bad",)), ("lovely soup", ("good",))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_the_encoding_makes_no_difference(save, read, encoding):
    reading = read(save("text\ncafé fermé\n".encode(encoding)))

    assert reading.columns == ["text"]
    assert reading.pairs == [("café fermé", None)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("it’s £5", "cp1252"),
        ("Посылка пришла с опозданием", "cp1251"),
        ("配送が遅いです", "cp932"),
        ("送餐太慢了，味道不错", "gb18030"),
        ("~{ab~} \x1b$B a+AGE-b \0", "utf-8"),
    ],
)
def test_a_telling_character_may_come_late(save, read, text, encoding):
    path = save(("text\n" + "plain words\n" * 30_000 + text + "\n").encode(encoding))

    assert read(path).records[-1].text == text


@pytest.mark.parametrize("before", [20, 30_000])
def test_a_stray_byte_in_utf8_is_named_and_garbles_nothing(save, read, before):
    path = save(b"text\n" + "crème brûlée\n".encode() * before + b"caf\xe9 noir\n")

    with pytest.raises(FewlabelError, match=f"Line {before + 2:,} .* UTF-8"):
        read(path)


@pytest.mark.parametrize(
    "content",
    [
        "text;label\nlate, cold;bad\nlovely soup;good\n",
        "text\tlabel\nlate, cold\tbad\nlovely soup\tgood",
        "text|label\r\nlate, cold|bad\r\nlovely soup|good\r\n",
        'text,label\r"late, cold",bad\rlovely soup,good\r',
        "```csv\ntext;label\nlate, cold;bad\nlovely soup;good\n```\n",
        "sep=;\ntext;label\nlate, cold;bad\nlovely soup;good\n",
        'Soup report\n\ntext,label\n"late, cold",bad\nlovely soup,good\n',
        'Feedback,\nMade by:,Ann\n,\ntext,label\n"late, cold",bad\nlovely soup,good\n',
        "# saved on Monday, 4 May\ntext;label\nlate, cold;bad\nlovely soup;good\n",
        '\n\n Text ,LABEL\n\n"late, cold", bad \n,\n  \nlovely soup,good\n,,\n',
        'label, text\nbad, "late, cold"\ngood, lovely soup\n',
        ',text,label,,\n,"late, cold",bad,,\n,lovely soup,good,,\n',
        'text,label\n"late, cold",bad,\nlovely soup,good,\n',
        'text,label\n"late, cold",bad\ntext,label\nlovely soup,good\n',
        'text,label\n"late, cold" ,bad\nlovely soup,good\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(save, read, content):
    reading = read(save(content))

    assert reading.pairs == CLEAN
    assert len(reading.columns) == 1


def test_gzip_is_unpacked(save, read):
    content = gzip.compress(b"text;label\nlate, cold;bad\nlovely soup;good\n")

    assert read(save(content, "data.csv.gz")).pairs == CLEAN
    with pytest.raises(FewlabelError, match="cannot be unpacked"):
        read(save(content[:-12], "cut.csv.gz"))


def test_values_stay_as_typed(save, read):
    reading = read(save("text,label,zip\n404,0,01\n007,1,1.0\nNA,None, x\n"))

    assert reading.pairs == [("404", ("0",)), ("007", ("1",)), ("NA", ("None",))]
    assert [record.values["zip"] for record in reading.records] == ["01", "1.0", " x"]


@pytest.mark.parametrize("header", ["text", "Beschwerde"])
@pytest.mark.parametrize("second", ["lovely soup", "hot, fresh", '"Great" soup, really'])
def test_commas_in_a_single_column_are_text(save, read, header, second):
    reading = read(save(f"{header}\nlate, cold\n{second}\n"))

    assert reading.columns == [header]
    assert reading.pairs == [("late, cold", None), (second, None)]


def test_a_table_with_unknown_names_is_found_between_a_title_and_a_footer(save, read):
    rows = "1;die Suppe war kalt\n2;das Brot war gut\n3;alles kam zu spät\n"
    reading = read(save(f"Bericht\nNummer;Beschwerde\n{rows}Ende\n"))

    assert reading.columns == ["Nummer", "Beschwerde"]
    assert reading.records[0].text == "die Suppe war kalt"


def test_an_apostrophe_is_no_quote(save, read):
    reading = read(save("text,label\n'tis fine,x\nthe dogs',y\n"))

    assert reading.pairs == [("'tis fine", ("x",)), ("the dogs'", ("y",))]


def test_a_long_cell_below_a_title_is_whole(save, read):
    long = "word " * 40_000
    reading = read(save(f"Tickets\n\ntext,label\n{long},x\n"))

    assert reading.pairs == [(long, ("x",))]
    assert "line 3" in reading.notes[0]


def test_a_value_that_is_also_a_column_name_does_not_start_the_table(save, read):
    reading = read(save("content,kind\nhello there you,text\na photo of it,image\n"))

    assert [record.text for record in reading.records] == ["hello there you", "a photo of it"]


def test_a_file_without_a_header_keeps_its_first_row(save, read):
    path = save("ham\tsee you at six\nspam\twin a prize now\nham\ton my way\n", "sms.tsv")
    reading = read(path, label="column_1")

    assert reading.pairs[0] == ("see you at six", ("ham",))
    assert len(reading.pairs) == 3


def test_an_unquoted_tsv_keeps_its_quotes(save, read):
    reading = read(save('text\tlabel\n"Wow" she said\ta\n"never closed\tb\nplain\tc\n', "x.tsv"))

    assert [text for text, _ in reading.pairs] == ['"Wow" she said', '"never closed', "plain"]


def test_backslashes_may_escape_quotes(save, read):
    reading = read(save('text,label\n"she said \\"no\\", twice",a\n'))

    assert reading.pairs == [('she said "no", twice', ("a",))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\nfine,a\nlate, cold,b\n", "3 cells on line 3"),
        ('text,label\nfine,a\n"never closed,b\nnext,c\n', "starts on line 3"),
        ('text\tlabel\n"one\ta\ntwo"\tb\n', "quote on line 2"),
        ("text,text\na,b\n", 'Two columns are named "text"'),
        ("text,label\n", "no rows"),
        ("id,label\nT-1,a\nT-2,b\n", "choose the text column"),
        ("", "empty"),
        ("text,label\n ,a\n,b\n", "no text in any row"),
        (b"%PDF-1.7\n\xe2\xe3\xcf\xd3\0\1", "not a kind of file"),
    ],
)
def test_what_cannot_be_read_for_sure_is_named(save, read, content, message):
    with pytest.raises(FewlabelError, match=message):
        read(save(content))


def test_blank_texts_are_rows_and_empty_lines_are_not(save, read):
    reading = read(save("id,text\n1,a\n\n2,\n,\n3,  \n"))

    assert [record.text for record in reading.records] == ["a", "", "  "]


@pytest.mark.parametrize(
    "header", ["TEXT,LABEL,LABEL_SOURCE,CONFIDENCE", "Text,Label,Label Source,Confidence"]
)
def test_our_export_is_still_ours_with_its_header_tidied(save, read, header):
    (record,) = read(save(f"{header}\n'=late,post,auto,0.9\n")).records

    assert (record.text, record.source, record.confidence) == ("=late", "auto", 0.9)
    assert len(record.values) == 1


@pytest.mark.parametrize("source", ["vendor", ""])
def test_a_users_own_label_source_stays_theirs(save, read, source):
    (record,) = read(save(f"text,label,Label source\nlate,post,{source}\n")).records

    assert (record.source, record.values["Label source"]) == ("human", source)
