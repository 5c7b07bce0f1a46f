import gzip
import json
import lzma

import openpyxl
import pytest

import rayal
from rayal.formats.label_files import read_sources
from rayal.formats.reader import ReadOptions
from rayal.formats.tables import parquet
from rayal.formats.word_lists import read_words

WORDS = ["กินข้าว", "แมว", "คำ", "โรงเรียน", "น้ำ"]


def lines(pattern, header=""):
    return header + "".join(pattern.format(word=word, n=n + 1) + "\n" for n, word in enumerate(WORDS))


KEPT = {
    "plain.txt": lines("{word}"),
    "no-extension": lines("  {word}\u200b \r\n"),
    "counts.txt": lines("{word}\t{n}"),
    "counts-first.txt": lines("     {n} {word}"),
    "tags.dict": lines("{word} {n}00 n"),
    "thai-tags.txt": lines("{word} นาม"),
    "some-tags.txt": "กินข้าว 12 v\nแมว NOUN\nคำ\nโรงเรียน\nน้ำ\n",
    "pipes.txt": lines("{word}|NN"),
    "hunspell.dic": lines("{word}/AB", "5\n"),
    "comments.txt": lines("{word}  # seen, once", "# my list, 2 pages\n// sorted\n"),
    "column.csv": lines("{word}", "Word\n"),
    "headed.csv": lines('{n},"ความหมาย {n}, อื่น",{word}', "My words\nid,meaning,word\n"),
    "numbered.csv": lines("{n};{word}", "#;คำศัพท์\n"),
    "unheaded.tsv": lines("w{n}\tนาม\t{word}\tgloss {n}"),
    "cell-of-lines.csv": 'word,n\n"กินข้าว\nแมว",1\nคำ,2\nโรงเรียน,3\nน้ำ,4\n',
    "array.json": json.dumps(WORDS),
    "counts.json": json.dumps(dict.fromkeys(WORDS, 1)),
    "rows.jsonl": lines('{{"count": {n}, "word": "{word}"}}'),
    "windows.txt": lines("{word}").encode("cp874"),
    "wide.txt": lines("{word}").encode("utf-16"),
    "packed.txt.xz": lzma.compress(lines("{word}").encode()),
    "packed.csv.gz": gzip.compress(lines("{word},{n}").encode()),
    "table.parquet": parquet.write([{"id": 1, "form": word} for word in WORDS]),
    "array.jsonl": json.dumps([{"word": word} for word in WORDS], indent=1),
    "array-on-a-line.jsonl": json.dumps(WORDS),
    "lines.json": lines('{{"word": "{word}"}}'),
}


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_words([str(path)], None)


@pytest.mark.parametrize("name", KEPT)
def test_a_list_is_read_however_it_is_kept(tmp_path, name):
    assert read(tmp_path / name, KEPT[name]) == sorted(WORDS)


def test_every_sheet_of_a_workbook_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Glossary"], ["no.", "meaning", "word"], *([n, f"แปล{n}ว่า", w] for n, w in enumerate(WORDS[:3]))]:
        book.active.append(row)
    other = book.create_sheet()
    for word in WORDS[3:]:
        other.append([None, word, 7])
    book.save(tmp_path / "words.xlsx")
    assert read_words([str(tmp_path / "words.xlsx")], None) == sorted(WORDS)


def test_a_workbooks_notes_and_upper_headings_are_not_words(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["Exported from the glossary"])
    page = book.create_sheet()
    for row in [["Details", "Figures"], ["word", "count"], *([word, 7] for word in WORDS)]:
        page.append(row)
    book.save(tmp_path / "words.xlsx")
    assert read_words([str(tmp_path / "words.xlsx")], None) == sorted(WORDS)
    assert "sheet 1 is passed over" in caplog.text


def test_bad_json_is_refused_with_its_line(tmp_path):
    with pytest.raises(rayal.InputError, match=r"words\.jsonl, line 7: it is not valid JSON"):
        read(tmp_path / "words.jsonl", lines('{{"word": "{word}"}}') + '\n{"word": "ปลา",}\n')


def test_a_word_may_hold_a_space(tmp_path):
    assert read(tmp_path / "words.txt", lines("{word}", "ต่าง ๆ\n")) == sorted([*WORDS, "ต่าง ๆ"])


REFUSED = {
    "no word": "# nothing yet\n12\n",
    "not a word list": lines("{word}|ไป|กับ|เพื่อน|ทุก|วัน"),
    "many words each": ", ".join(WORDS * 2),
    "tags rather": lines("{n},NOUN"),
    "over 16 code points": lines("{word}ไปกับเพื่อนทุกวันเลยนะ"),
    "6.*not text": lines("{word}").encode() + b"\xff\xfe\xfd\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_not_a_list_is_refused(tmp_path, message):
    with pytest.raises(rayal.InputError, match=message):
        read(tmp_path / "words.txt", REFUSED[message])


def test_a_file_takes_its_weight_even_inside_a_folder(tmp_path):
    (tmp_path / "a.txt").write_text("ab|c\n")
    (tmp_path / "b.txt").write_text("de|f\n")
    sources = read_sources([str(tmp_path), f"{tmp_path}/b.txt:2.5"], ReadOptions()).values()
    assert [(label.text, weight) for labels, weight in sources for label in labels] == [("abc", None), ("def", 2.5)]


def test_a_file_whose_name_ends_like_a_weight_has_none(tmp_path):
    (tmp_path / "a:3").write_text("ab|c\n")
    assert read_sources([name := str(tmp_path / "a:3")], ReadOptions("pipe"))[name][1] is None


@pytest.mark.parametrize("weight", ["0", "-1", "5000"])
def test_a_weight_out_of_range_is_refused(tmp_path, weight):
    with pytest.raises(rayal.InputError, match="weight cannot be"):
        read_sources([f"{tmp_path}/a.txt:{weight}"], ReadOptions())


@pytest.mark.parametrize(("name", "mark"), [("a.csv", ","), ("a.tsv", "\t"), ("a.txt", "\t")])
@pytest.mark.parametrize("quoted", [['"'], ['"', '"'], ['"เปิด', 'ปิด"'], ['"เปิด', '"อีก']], ids=" ".join)
def test_an_open_quote_spoils_no_other_entry(tmp_path, name, mark, quoted):
    entries = [quoted[0], *WORDS[:3], *quoted[1:], *WORDS[3:]]
    content = "".join(f"{entry}{mark}{count}\n" for count, entry in enumerate(entries))
    assert read(tmp_path / name, content) == sorted(set(entries))


def test_an_open_quote_spoils_no_other_entry_of_one_column(tmp_path):
    assert read(tmp_path / "a.csv", lines("{word}", '"\n')) == sorted(['"', *WORDS])
