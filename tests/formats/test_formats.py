import codecs
import csv
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from label_studio_sdk.label_interface import LabelInterface
from support import INLINE, cli, jsonl, sentences, write_jsonl, write_pool

import rayal
from rayal.formats.label_files import read_labels, read_records
from rayal.formats.labelled import answer_of
from rayal.formats.names import label_formats
from rayal.formats.reader import ReadOptions, read_file
from rayal.formats.tools import label_studio
from rayal.formats.writer import labels_file
from rayal.io import archives
from rayal.text.sentence import Sentence

TOKENS = [["กิน", "ข้าว", " ", "แล้ว"], ["น้ำ", ",", "ชา"], ["ไป", "ไหน", "ดี"]]
PIPES = "".join("|".join(tokens) + "\n" for tokens in TOKENS)
SHEET = 'id,segmented\n1,กิน|ข้าว| |แล้ว\n2,"น้ำ|,|ชา"\n3,ไป|ไหน|ดี\n'
CARRY_PARTIAL = ("kytea", "jsonl", "parquet", "csv", "tsv", "xlsx")


def tokens_of(path, kind=None, encoding=None):
    return [sentence.tokens for sentence in read_labels([str(path)], ReadOptions(kind, encoding))]


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("kind", [kind for kind in label_formats() if kind != "html"])
@given(st.data())
def test_what_is_written_reads_back_exactly(kind, data):
    written = data.draw(st.lists(sentences(partial=kind in CARRY_PARTIAL), min_size=1, max_size=3))
    try:
        content = labels_file("file", kind, written)
    except rayal.InputError as refusal:
        assume("would be read back as" not in str(refusal))
        assert kind in ("spaces", "conllu", "kytea", "doccano", "label-studio")
        separators = "\ufeff\u200b|｜/_#(" if kind == "spaces" else "\ufeff"
        assert any(character.isspace() or character in separators for s in written for character in s.text)
        return
    [(_, records)] = read_file("file", io.BytesIO(content), ReadOptions(kind))
    assert [answer_of(record) for record in records] == written


@pytest.mark.parametrize("kind", CARRY_PARTIAL[1:])
def test_a_byte_order_mark_after_a_line_end_in_a_cell_is_text(kind):
    written = [Sentence.from_tokens(["กิน", "\n", "\ufeffข้าว"])]
    [(_, records)] = read_file("file", io.BytesIO(labels_file("file", kind, written)), ReadOptions(kind))
    assert [answer_of(record) for record in records] == written


@pytest.mark.parametrize(("name", "clean"), [("a.txt", PIPES), ("a.csv", SHEET)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp874"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n"])
def test_any_encoding_and_line_end(tmp_path, name, clean, encoding, end):
    assert tokens_of(saved(tmp_path, name, clean.replace("\n", end).encode(encoding))) == TOKENS


@pytest.mark.parametrize(
    "content",
    [
        "ID; Segmented \n1;กิน|ข้าว| |แล้ว\n;\n2;น้ำ|,|ชา\n3;ไป|ไหน|ดี",
        'SEGMENTED\tnote\nกิน|ข้าว| |แล้ว\t"half\nน้ำ|,|ชา\nไป|ไหน|ดี\n',
        "Batch 3, March\n\n" + SHEET + ",\n",
        "sep=,\n" + SHEET,
    ],
)
def test_sheets_saved_other_ways(tmp_path, content):
    assert tokens_of(saved(tmp_path, "a.csv", content)) == TOKENS


def test_archives_folders_and_globs(tmp_path):
    saved(tmp_path, "a.txt.gz", gzip.compress(PIPES.encode()))
    saved(tmp_path, "b.csv.xz", lzma.compress(SHEET.encode()))
    saved(tmp_path, "README.md", "not labels")
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("in/a.txt", PIPES)
        archive.writestr("__MACOSX/in/._a.txt", "\0")
    assert tokens_of(tmp_path) == TOKENS * 3
    assert tokens_of(tmp_path / "*.?z") == TOKENS * 2


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "|<NE>สม ชาย</NE>||มา|<AB>กม.</AB>|\n", ["สม ชาย", "มา", "กม."]),
        ("a.txt", '<ne>ก</ne>|<msp value="ค่ะ">ค่า</msp>|<compound>ศาล|พระ</compound>', ["ก", "ค่า", "ศาล", "พระ"]),
        ("a.txt", r"<3|<b>|a\|b|C:\new|\\", ["<3", "<b>", "a|b", r"C:\new", "\\"]),
        ("a.kytea", r"a-\-|\ |b/noun", ["a-", " ", "b"]),
        ("a.kytea", "a--| ||", ["a-", " ", "|"]),
        (
            "a.conllu",
            "1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_\n1\tde\t_\t_\t_\t_\t_\t_\t_\t_\n2\tel\t_\t_\t_\t_\t_\t_\t_\t_\n"
            "3\tmar\t_\t_\t_\t_\t_\t_\t_\tA=b|SpaceAfter=No\n3.1\tx\t_\t_\t_\t_\t_\t_\t_\t_\n4\t.\t_\t_\t_\t_\t_\t_\t_\t_\n",
            ["del", " ", "mar", "."],
        ),
        (
            "a.jsonl",
            '{"id": 7, "text": "😀ab c", "label": [[0, 2, "w"], [2, 4, "w"], [5, 6, "w"]]}',
            ["😀", "ab", " ", "c"],
        ),
    ],
)
def test_published_conventions(tmp_path, name, content, expected):
    assert tokens_of(saved(tmp_path, name, content)) == [expected]


def marks(*spans, **more):
    return {"result": [{"value": {"start": a, "end": b, "text": text}} for a, b, text in spans], **more}


def exported(folder, **task):
    content = json.dumps([{"data": {"text": "😀abcd"}, **task}], indent=1)
    [(_, records)] = read_records([str(saved(folder, "a.json", content))], ReadOptions())
    return records


@pytest.mark.parametrize("ends", [(1, 3, 5), (2, 4, 6)], ids=["code points", "UTF-16 units"])
def test_label_studio_offsets_are_read_in_either_unit(tmp_path, ends):
    [record] = exported(tmp_path, annotations=[marks(*zip((0, *ends), ends, ("😀", "ab", "cd"), strict=False))])
    assert record.labels == Sentence.from_tokens(["😀", "ab", "cd"])


def test_each_label_studio_annotation_names_its_annotator(tmp_path):
    annotations = [marks((1, 3, "ab"), completed_by=by) for by in ({"email": "a@example.org"}, 2)]
    assert [record.annotator for record in exported(tmp_path, annotations=annotations)] == ["a@example.org", "2"]


def test_text_that_no_span_covers_is_unknown(tmp_path):
    [record] = exported(tmp_path, annotations=[marks((1, 3, "ab"))])
    assert record.labels.gaps == bytes([1, 0, 1, 2])


def test_a_cancelled_annotation_is_a_skip(tmp_path):
    [record] = exported(tmp_path, annotations=[marks(was_cancelled=True)])
    assert record.mark == "skip"


def test_a_span_that_quotes_other_text_is_a_bad_row(tmp_path):
    [record] = exported(tmp_path, annotations=[marks((0, 2, "xy"))])
    assert "offsets" in record.problem.cause


def test_a_prediction_is_not_a_label(tmp_path):
    [record] = exported(tmp_path, predictions=[marks((1, 3, "ab"))])
    assert record.labels is None


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("raw.txt", "วันนี้อากาศดีมาก\nเราไปกินข้าวกันไหม\n", ["line 1", "unsegmented", "Put `|`"]),
        ("spaced.txt", "我们 去\n他 来\n", ["line 1", "unsegmented", "--label-format spaces"]),
        ("raw.csv", "text,segmented\nกินข้าว,กินข้าว\nไปไหน,ไปไหน\n", ["line 2", "unsegmented"]),
        ("some.txt", PIPES + "วันนี้อากาศดีมาก" * 3, ["line 4", "unsegmented"]),
        ("kytea.txt", "ก-ิ-น|ข-้-า-ว\n", ["--label-format kytea"]),
        ("gbk.txt", "我们|今天|去|学校\n他|明天|不|来\n".encode("gbk"), ["line 1", "--encoding"]),
        ("torn.txt", PIPES.encode() + b"a|\xe0\xb8\n", ["line 4", "--encoding"]),
        ("a.jsonl", '{"tokens": ["a", "b"]}\n{"tokens": \n', ["line 2", "not JSON"]),
        ("a.jsonl", '{"text": "กินข้าว", "segmented": "กิน|ข่าว"}', ["line 1", "do not add up"]),
        ("a.jsonl", '{"text": "กินข้าว", "suggestion": "กิน|ข้าว"}', ["a suggestion is not a label"]),
        ("a.jsonl", '{"text": "กินข้าว", "label": []}', ["none of its rows"]),
        ("a.jsonl", '{"tokens": ["a", "\\ud83d"]}', ["line 1", "not text"]),
        ("a.json", '[{"tokens": ["a", "b"]},\n{"tokens": ["a", "b"]}', ["line 2", "not JSON"]),
        ("a.csv", 'segmented\na|b\n"c|d\ne|f\n', ["line 3", "quote"]),
        ("a.csv", "id,segmented\n1,a|,|b\n", ["line 2", "more cells"]),
        ("a.csv", "id,words\n1,a|b\n", ["segmented"]),
        ("a.csv", "text,segmented,\nกินข้าว,,กิน|ข้าว\n", ["line 2", "wrong column"]),
        ("a.csv", f"id,text,suggestion,segmented\ns{'0' * 32},???????,???|????,ok\n", ["line 2", "question marks"]),
        ("a.conllu", "1\tword\n", ["line 1", "10"]),
        ("a.xlsx", "PK nonsense", ["xlsx"]),
        ("a.parquet", "nonsense", ["Parquet"]),
        ("a.txt.gz", gzip.compress(PIPES.encode(), mtime=0)[:-9], ["unpacked"]),
        ("a.docx", "x", ["--label-format"]),
        pytest.param("long.txt", "ab|" * 500_001, ["line 1", "1,000,000"], id="long"),
    ],
)
def test_what_cannot_be_trusted_is_refused(tmp_path, name, content, words):
    cli("convert", saved(tmp_path, name, content), "--out", tmp_path / "out.jsonl").refused(name, *words)
    assert not (tmp_path / "out.jsonl").exists()


def test_a_quotation_over_two_rows_of_tsv_merges_nothing(tmp_path):
    path = saved(tmp_path, "a.tsv", 'id\tsegmented\n1\t"|กิน|ข้าว\n2\tไป|ไหน|"\n')
    assert tokens_of(path) == [['"', "กิน", "ข้าว"], ["ไป", "ไหน", '"']]


def test_flags_settle_what_is_ambiguous(tmp_path):
    path = saved(tmp_path, "a.txt", "我们 今天  去\n".encode("gbk"))
    assert tokens_of(path, "spaces", "gbk") == [["我们", "今天", "去"]]


@pytest.mark.parametrize("suffix", [".gz", ".xz", ".zip"])
def test_an_archive_past_the_limit_is_refused(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(archives, "MAX_BYTES", 1 << 20)
    bomb = saved(tmp_path, f"a.txt{suffix}", archives.packed(f"a.txt{suffix}", b"\n" * (3 << 20)))
    cli("convert", bomb, "--out", tmp_path / "out.txt").refused(bomb.name, "limit")
    cli("pool", "build", bomb, "--out", tmp_path / "pool").refused(bomb.name, "limit")


def test_a_format_that_cannot_hold_a_sentence_says_so(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"tokens": ["a", "b"]}, {"partial": "a?b|c"}])
    cli("convert", source, "--out", tmp_path / "b.txt").refused("sentence 2", "partly")


def test_convert_counts_partial_labels(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"tokens": ["a", "b"]}, {"partial": "a?b|c"}])
    assert cli("convert", source, "--out", tmp_path / "b.kytea.gz", "--json").json["partial"] == 1


@pytest.fixture
def awkward_batch(scorer, tmp_path):
    lines = ["=1+1 กินข้าว", "-ไปตลาด", "@แม่ 😀 บอก", "+66 วันนี้\nเรา\x01", "'=กินข้าว"]
    pool = write_pool(tmp_path / "pool.parquet", lines, domain=["=cmd()"] * 5)

    def write(name):
        return rayal.select(pool, tmp_path / name, scorer=scorer, n=5, guards=False, compute=INLINE).table.to_pylist()

    return write


@pytest.mark.parametrize("name", ["b.csv", "b.tsv", "b.xlsx", "b.json", "b.doccano.jsonl", "b.jsonl", "b.parquet"])
def test_a_batch_reads_back_with_suggestions_and_no_labels(awkward_batch, tmp_path, name):
    rows = awkward_batch(name)
    [(_, records)] = read_records([str(tmp_path / name)], ReadOptions())
    assert [(r.id, r.text, r.suggestion.text, r.labels) for r in records] == [
        (r["id"], r["text"], r["text"], None) for r in rows
    ]


def test_a_csv_batch_has_the_mark_that_excel_needs(awkward_batch, tmp_path):
    awkward_batch("b.csv")
    assert (tmp_path / "b.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_no_csv_cell_is_a_formula(awkward_batch, tmp_path):
    awkward_batch("b.csv")
    with (tmp_path / "b.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert not any(row[name][0] in "=+-@" for row in rows for name in ("text", "suggestion", "domain"))


def test_no_xlsx_cell_is_a_formula(awkward_batch, tmp_path):
    awkward_batch("b.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "b.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert "=1+1 กินข้าว" in {cell.value for cell in cells}


def test_label_studio_accepts_our_config_and_tasks(awkward_batch, tmp_path):
    awkward_batch("b.json")
    assert (tmp_path / "b.json.config.xml").read_text() == label_studio.CONFIG
    interface = LabelInterface(label_studio.CONFIG)
    interface.validate()
    for task in json.loads((tmp_path / "b.json").read_text("utf-8")):
        assert interface.validate_task({"data": task["data"]})
        assert interface.validate_prediction(task["predictions"][0])


def test_a_doccano_comment_confirms_an_untouched_suggestion(awkward_batch, tmp_path):
    awkward_batch("b.doccano.jsonl")
    first, *rest = jsonl(tmp_path / "b.doccano.jsonl")
    export = write_jsonl(tmp_path / "all.jsonl", [first | {"Comments": ["OK"]}, *rest])
    assert ["".join(tokens) for tokens in tokens_of(export, "doccano")] == [first["text"]]


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ("best/seed.txt", 8745),
        ("best/validation.txt", 2000),
        ("best/test.txt", 7371),
        ("best/pool-*", 374_073),
        ("ud-thai-tud", 3627),
        ("ud-thai-pud", 1000),
        ("wisesight", 993),
        ("ud-chinese-pud", 1000),
    ],
)
def test_published_files(corpora, pattern, count):
    assert len(read_labels([str(corpora / pattern)], ReadOptions())) == count
    if "ud-thai" in pattern:
        records = [record for _, some in read_records([str(corpora / pattern)], ReadOptions()) for record in some]
        assert all(record.text == record.labels.text for record in records)


def test_json_lines_under_a_text_name_may_start_with_a_blank_line(tmp_path):
    (tmp_path / "rows.txt").write_text('\n{"tokens": ["ab", "c"]}\n{"tokens": ["d", "ef"]}\n')
    labels = read_labels([str(tmp_path / "rows.txt")], ReadOptions())
    assert [label.tokens for label in labels] == [["ab", "c"], ["d", "ef"]]
