"""What is said after labels are read, and how the flags for reading them apply."""

import gzip
import logging
import zipfile

import pytest
from support import cli

import rayal
from rayal.formats.label_files import each_label, read_labels
from rayal.formats.reader import ReadOptions

GOOD = "ครู|อ่าน| |หนังสือ\nเด็ก|วิ่ง\n"


def saved(folder, **contents):
    for name, content in contents.items():
        (folder / name.replace("_", ".")).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [str(folder / name.replace("_", ".")) for name in contents]


def words(urls, **options):
    return ["|".join(label.tokens) for label in read_labels(urls, ReadOptions(**options))]


def test_a_command_says_what_it_understood(tmp_path):
    [path] = saved(tmp_path, a_txt="火车/n 到/v\n快/d 走/v 吧/y\n")
    messages = cli("convert", path, "--out", tmp_path / "out.txt").err
    assert messages == f"Read {path} as word/TAG text: 2 sentences, 5 tokens, such as 火车|到\n"


def test_many_files_take_one_line_and_one_warning(tmp_path, caplog):
    caplog.set_level(logging.INFO, "rayal")
    words(saved(tmp_path, **{f"{number}_txt": "ดี|👍|🏽\n" for number in range(9)}))
    summary, warning = caplog.messages
    assert "0.txt and 8 more files as pipe text: 9 sentences" in summary
    assert "0.txt, line 1, and in 8 more files" in warning


@pytest.mark.parametrize(
    ("content", "sign"),
    [
        (GOOD + "ครู/NN|วิ่ง/VV\n", "line 3: tokens end in what look like tags"),
        ("火|车|快|到|了\n我|们|走|吧\n", "single character"),
        ("火车| |快| |到| |了\n", "a space follows every word"),
        ("ครู |อ่าน |หนังสือ\n", "a space stuck"),
        ("<w>ครู</w>|อ่าน\n", "leftover markup"),
        ("ខ្ញុំ|ទិញ|ត្រី_ងៀត\n", "compound markup"),
        ("ครู|อ่าน|_|หนังสือ\n", "stand for a space"),
        ("ครู|อ่าน\tดี\nเด็ก|วิ่ง\tดี\n", "a tab"),
        ("ครู|NN\nอ่าน|VV\nเด็ก|NN\nวิ่ง|VV\n", "many tokens look like tags"),
        ("1. ครู|อ่าน\n2. เด็ก|วิ่ง\n3. แมว|นอน\n", "starts with a number or an id"),
    ],
    ids=range(10),
)
def test_labels_that_seem_misread_are_refused_until_their_format_is_named(tmp_path, content, sign):
    urls = saved(tmp_path, a_txt=content)
    with pytest.raises(rayal.InputError, match=f"{sign}.*--label-format pipe"):
        words(urls)
    assert words(urls, format="pipe") == content.splitlines()


@pytest.mark.parametrize(
    ("content", "line"), [(GOOD * 400 + "ឈ្មោះ|ៈ|សុខ\n", 801), ("ดี|👍|🏽\n", 1)], ids=["Khmer", "emoji"]
)
def test_a_break_that_no_model_makes_is_pointed_out(tmp_path, caplog, content, line):
    words(saved(tmp_path, a_txt=content))
    [warning] = [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]
    assert f"line {line}: the labels have breaks that a model can never make" in warning


def test_naming_one_files_format_does_not_let_another_files_raw_text_in(tmp_path):
    with pytest.raises(rayal.InputError, match=r"b\.txt.*unsegmented"):
        words(saved(tmp_path, a_txt="火车 快 到\n", b_txt="哥哥喝茶\n我们走吧\n"), format="spaces")


def test_single_words_in_tokens_are_labels(tmp_path):
    assert words(saved(tmp_path, a_jsonl='{"tokens": ["ส้มตำ"]}\n{"tokens": ["ลาบ"]}\n')) == ["ส้มตำ", "ลาบ"]


def test_ordinary_labels_get_no_warning(tmp_path, caplog):
    words(saved(tmp_path, a_txt=GOOD + "ดู| |http://example.org/a_B| |#ครู_ดี| |<3| |1/2\nthe| |cat| |sat\n"))
    assert [record for record in caplog.records if record.levelno >= logging.WARNING] == []


def test_a_few_bad_sentences_are_left_out_and_listed(tmp_path):
    [path] = saved(tmp_path, a_txt=GOOD.encode() + b"a|\xff\n" + ("ครูอ่านหนังสือ" * 4 + "\n" + GOOD).encode())
    cli("convert", path, "--out", tmp_path / "out.txt").refused("line 3", "--skip-corrupt")
    messages = cli("convert", path, "--out", tmp_path / "out.txt", "--skip-corrupt").err
    assert (tmp_path / "out.txt").read_text("utf-8") == GOOD * 2
    assert [f"left out {path}, line {line}: " in messages for line in (3, 4)] == [True, True]


def test_a_file_that_is_mostly_bad_is_not_skipped_through(tmp_path):
    urls = saved(tmp_path, a_txt="a|b\n我们|今天|去\n学校|放假\n".encode("gbk"))
    with pytest.raises(rayal.InputError, match=r"--encoding\.$"):
        words(urls, skip_corrupt=False)
    with pytest.raises(rayal.InputError, match="too many to leave out"):
        words(urls, skip_corrupt=True)


def test_the_encoding_is_only_for_the_files_that_need_it(tmp_path):
    urls = saved(
        tmp_path, a_txt="火车|到\n".encode("gbk"), b_txt="哥哥|喝茶\n", c_txt="เด็ก|วิ่ง\n".encode("utf-16-le"),
        d_txt="น้ำ|ร้อน\nดี|มาก\n".encode("cp874"),
    )  # fmt: skip
    assert words(urls, encoding="gbk") == ["火车|到", "哥哥|喝茶", "เด็ก|วิ่ง", "น้ำ|ร้อน", "ดี|มาก"]


def test_utf8_with_a_stray_byte_is_refused_whatever_encoding_is_stated(tmp_path):
    with pytest.raises(rayal.InputError, match="not text in the file's encoding"):
        words(saved(tmp_path, a_txt="哥哥|喜欢|喝茶\n".encode() + b"a|\xe9a\n"), encoding="gbk")


def test_the_format_is_only_for_the_files_that_need_it(tmp_path):
    urls = saved(
        tmp_path, a_txt="火车 快 到\n", b_csv="id,segmented\n1,哥哥|喝茶\n", c_txt="我们|走\n",
        d_jsonl='{"tokens": ["天", "晴"]}\n', e_csv="他 不 来\n",
    )  # fmt: skip
    cli("convert", urls[2], "--out", tmp_path / "f.xlsx")
    expected = ["火车|快|到", "哥哥|喝茶", "我们|走", "天|晴", "他|不|来", "我们|走"]
    assert words([*urls, str(tmp_path / "f.xlsx")], format="spaces") == expected


def test_a_table_format_leaves_pipe_text_alone(tmp_path):
    urls = saved(tmp_path, a_dat="segmented\n哥哥|喝茶\n", b_txt="我们|走\n")
    assert words(urls, format="csv") == ["哥哥|喝茶", "我们|走"]


@pytest.mark.parametrize(
    ("text", "typed", "expected"), [("火车到", "火车｜到", "火车|到"), ("甲｜乙丙", "甲｜乙|丙", "甲｜乙|丙")]
)
def test_a_full_width_pipe_in_a_cell_is_a_break_unless_the_text_has_it(tmp_path, text, typed, expected):
    assert words(saved(tmp_path, a_csv=f"text,segmented\n{text},{typed}\n"), format="csv") == [expected]


@pytest.mark.parametrize("content", ["ครู|อ่าน\n", b"\0\1\2\3" * 9, "some notes\n"])
def test_an_unknown_name_is_never_told_to_change(tmp_path, content):
    with pytest.raises(rayal.InputError, match="--label-format") as refusal:
        words(saved(tmp_path, a_dat=content))
    assert "ename" not in str(refusal.value)


def test_an_archive_with_no_labelled_member_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("one.jsonl", '{"text": "ครูอ่าน", "label": []}')
    with pytest.raises(rayal.InputError, match="none of its rows"):
        words([*saved(tmp_path, b_txt=GOOD), str(tmp_path / "a.zip")])


@pytest.mark.parametrize("sentence", ["ครู|อ่าน\n", "ครู|อ่าน\r\n\r\n", "ครู|อ่าน\r", "ครู\tNN\nอ่าน\tVV\n\n"])
def test_too_many_sentences_are_refused(tmp_path, monkeypatch, sentence):
    monkeypatch.setattr("rayal.formats.reader.MAX_SENTENCES", 20)
    assert len(words(saved(tmp_path, a_txt=sentence * 20))) == 20
    with pytest.raises(rayal.InputError, match="limit of 20 "):
        words(saved(tmp_path, a_txt_gz=gzip.compress(sentence.encode() * 21)))


def test_labels_come_before_their_file_is_read_to_its_end(tmp_path):
    labels = each_label(saved(tmp_path, a_txt=GOOD.encode() * 900 + b"a|\xff\n"), ReadOptions())
    assert next(labels).tokens == ["ครู", "อ่าน", " ", "หนังสือ"]
    with pytest.raises(rayal.InputError, match="line 1801"):
        list(labels)
