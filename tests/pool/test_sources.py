import csv
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import INLINE, cli, tarred, write_pool

import rayal
from rayal.formats.tables import delimited
from rayal.io import archives
from rayal.io.source import Source
from rayal.pool.pool import open_pool
from rayal.pool.rows import read_shard

LINES = ["น้องชอบกินขนม", "พี่ขับรถไปทำงาน", "ยายปลูกมะม่วง"]
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0f" * 32 + b"\nsize 99\n"


def each(pattern):
    return "".join(pattern.format(n=n, text=text) + "\n" for n, text in enumerate(LINES, 1)).encode()


def arrow(texts, new=pa.ipc.new_stream, codec=None):
    table = pa.table({"Text": texts})
    out = io.BytesIO()
    with new(out, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
        writer.write(table)
    return out.getvalue()


def parquet(texts, **options):
    out = io.BytesIO()
    pq.write_table(pa.table({"text": texts}), out, compression="zstd", **options)
    return out.getvalue()


PLAIN = each("{text}")
JSONL = each('{{"id": {n}, "text": "{text}"}}')
LEIPZIG = {"c/tha_web_2020_10K-sentences.txt": each("{n}\t{text}"), "c/tha_web_2020_10K-words.txt": each("{n}\tขนม\t9")}
SOURCES = {
    "a.txt.bz2": archives.packed(".bz2", PLAIN),
    "a.jsonl.zst": archives.packed(".zst", JSONL),
    "c4.json.gz": archives.packed(".gz", JSONL),
    "no-extension": archives.packed(".xz", PLAIN.decode().encode("utf-16")),
    "a.tgz": archives.packed(".gz", tarred({"c/a.txt": PLAIN[:40], "c/LICENSE": b"Do as you like", "c/b": PLAIN[40:]})),
    "leipzig.tar.gz": archives.packed(".gz", tarred(LEIPZIG)),
    "wiki_00": JSONL,
    "wiki_01": b'<doc id="1" url="u" title="t">\n' + PLAIN + b"</doc>\n",
    "json.txt": JSONL,
    "array": json.dumps([{"text": text} for text in LINES], indent=1).encode(),
    "table": b"id,text\n" + each("{n},{text}"),
    "numbered.txt": each("{n}\t{text}"),
    "cat-n.txt": each("{n:6}\t{text}"),
    "listed.txt": each("{n}. {text}"),
    "a.arrow": arrow(LINES),
    "a.feather": arrow(LINES, pa.ipc.new_file, "lz4"),
    "a.parquet.gzip": parquet(LINES),
    "a.parquet.zst": archives.packed(".zst", parquet(LINES)),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_as_it_is_published(build, name):
    assert build({name: SOURCES[name]}).rows["text"] == LINES


def test_a_number_that_counts_no_lines_is_text(build):
    lines = ["1 คนมาสาย", "7 วันอันตราย", "2540 ปีวิกฤต"]
    assert build({"a.txt": "\n".join(lines).encode()}).rows["text"] == lines


LABELLED = {
    "pipe": "น้อง|ชอบ|ขนม\n<NE>สมศรี</NE>|ขับ|รถ|\n",
    "tagged": "น้อง/NCMN ชอบ/VSTA ขนม/NCMN\nสมศรี/NPRP ขับ/VACT รถ/NCMN\n",
    "conll": "น้อง\tNN\tO\nชอบ\tVV\tO\nขนม\tNN\tO\n\nสมศรี\tNN\tB_PER\nขับ\tVV\tO\nรถ\tNN\tO\n",
}


@pytest.mark.parametrize("layout", LABELLED)
def test_labelled_text_is_refused_with_a_remedy_that_works(build, tmp_path, layout):
    build({"a.txt": LABELLED[layout].encode()}).refused("labelled text", f"rayal convert --label-format {layout}")
    cli("convert", tmp_path / "a.txt", "--label-format", layout, "--out", tmp_path / "a.jsonl")
    assert build({"b.jsonl": (tmp_path / "a.jsonl").read_bytes()}).rows["text"] == ["น้องชอบขนม", "สมศรีขับรถ"]


def test_text_that_only_looks_labelled_can_be_taken_as_it_is(build):
    assert build({"a.txt": LABELLED["pipe"].encode()}, "--text-column", 1).rows["text"] == LABELLED["pipe"].split()


@pytest.mark.parametrize("pattern", ["{text} | ข่าวเด่นวันนี้", "{text}\u200bนะ\u200bจ๊ะ"])
def test_a_pipe_in_a_title_or_a_zero_width_space_is_no_label(build, pattern):
    outcome = build({"a.txt": each(pattern)})
    assert (outcome.rows["text"], outcome.err) == (each(pattern).decode().splitlines(), "")


def test_a_markdown_fence_is_no_row(build):
    assert build({"a.csv": b"```csv\ntext,n\n" + each("{text},{n}") + b"```\n"}).rows["text"] == LINES


@pytest.mark.parametrize("data", [random.Random(1).randbytes(4000), b"\x7fELF\2\1\1" + bytes(99), b"%PDF-1.7\nobj\n"])
def test_a_binary_file_is_refused(build, data):
    build({"data.bin": data}).refused("data.bin", "binary file")


def test_a_binary_file_in_a_folder_is_passed_over_with_a_warning(build):
    outcome = build({"in/a.txt": PLAIN, "in/index.bin": random.Random(1).randbytes(4000)})
    assert outcome.rows["text"] == LINES
    assert "index.bin" in outcome.err


HUB = {
    "ds/data/train-0.parquet": parquet(LINES),
    "ds/dataset_infos.json": b'{"default": {}}',
    "ds/stats.json": b'{"rows": 3}',
    "ds/load.py": b"import datasets\n",
    "ds/LICENSE": b"Do as you like\n",
}
SAVED = {
    "ds/dataset_dict.json": b'{"splits": ["train"]}',
    "ds/train/state.json": b'{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}',
    "ds/train/data-00001-of-00002.arrow": arrow(["เหลือจากครั้งก่อน"]),
    "ds/train/dataset_info.json": b"{}",
    "ds/train/data-00000-of-00001.arrow": arrow(LINES),
    "ds/train/cache-0a1b.arrow": arrow(["ผลของการแปลง"]),
}


def test_a_hub_folder_gives_the_same_rows_as_a_pool_and_as_a_source(build, tmp_path):
    assert build(HUB).rows["text"] == LINES
    assert cli("pool", "inspect", tmp_path / "ds", "--json").json["rows"] == 3


def test_a_saved_dataset_is_a_source_and_says_so_as_a_pool(build, tmp_path):
    assert build(SAVED).rows["text"] == LINES
    cli("pool", "inspect", tmp_path / "ds").refused("Arrow", "rayal pool build")


@pytest.mark.parametrize("name", ["a.txt", "a.parquet", "ds/a.jsonl.gz"])
def test_a_git_lfs_pointer_is_named(build, tmp_path, name):
    build({name: POINTER}).refused("Git LFS")
    cli("pool", "inspect", tmp_path / name).refused("Git LFS")


@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.csv", "\t"), ("a.csv", ",")])
def test_a_table_with_no_header_is_read_as_its_refusal_says(build, name, separator):
    contents = {name: each(separator.join(["{n}", "tha", "{text}"]))}
    build(contents).refused("no header", "--text-column 3")
    rows = build(contents, "--text-column", 3, "--domain-column", 2).rows
    assert rows == {"text": LINES, "domain": ["tha"] * 3, "column_1": ["1", "2", "3"]}


def test_a_number_can_still_be_a_heading(build):
    assert build({"a.csv": b",0\n" + each("{n},{text}")}, "--text-column", 0).rows["text"] == LINES


def test_the_refusal_suggests_the_heading_of_the_text(build):
    build({"a.tsv": b"path\tsentence\n" + each("{n}.mp3\t{text}")}).refused("--text-column sentence")


def tsv_texts(content):
    return [row["text"] for _, row in delimited.rows(Source("a", io.BytesIO(content.encode())), ["text"], "\t")]


@pytest.mark.parametrize("before", [0, 2000])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['"มาเร็ว" ยายบอก'], None),
        (['"มาเร็ว"'], None),
        (['"มา', "เร็ว", 'เข้า"'], None),
        (['"มา', '"เร็ว', "เข้า"], None),
        (['จอ 5" ใหญ่'], None),
        (['"""มาเร็ว"" ยายบอก"'], ['"มาเร็ว" ยายบอก']),
        (['"มา\n\nเร็ว"', '"มา\tเร็ว"', '"มา, เร็ว"'], ["มา\n\nเร็ว", "มา\tเร็ว", "มา, เร็ว"]),
    ],
)
def test_a_quote_in_tsv_reads_the_same_on_any_line(before, cells, expected):
    content = "id\ttext\n" + "".join(f"7\t{cell}\n" for cell in ["ก่อน"] * before + cells + ["หลัง"])
    assert tsv_texts(content)[before:] == [*(expected or cells), "หลัง"]


def test_tsv_that_quotes_a_whole_column_is_unquoted():
    assert tsv_texts("id\ttext\n" + '7\t"มาเร็ว"\n' * 5) == ["มาเร็ว"] * 5


@given(
    st.lists(st.text('ก",\n\r ', min_size=1, max_size=6), max_size=6),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_tsv_from_a_writer_that_quotes_reads_back(texts, quoting):
    out = io.StringIO()
    csv.writer(out, delimiter="\t", quoting=quoting).writerows([["id", "text"], *enumerate(texts)])
    assert tsv_texts(out.getvalue()) == texts


def test_stray_spaces_make_no_new_domain(build):
    content = "text,domain\n{},chat\n{}, chat\xa0\n{}, \n".format(*LINES)
    assert build({"a.csv": content.encode()}).rows["domain"] == ["chat", "chat", "a"]


def test_accents_that_are_saved_apart_make_no_new_domain(build):
    content = "text,domain\n{},caf\xe9\n{},cafe\u0301\n".format(*LINES)
    assert build({"a.csv": content.encode()}).rows["domain"] == ["caf\xe9"] * 2


def test_domains_that_look_alike_are_named(build):
    assert "'NEWS' and 'news'" in build({"a.csv": "text,domain\n{},news\n{},NEWS\n".format(*LINES).encode()}).out


def test_rows_with_no_text_column_are_refused_with_the_columns_they_have(build):
    build({"a.jsonl": each('{{"content": "{text}"}}')}).refused("'content'", "--text-column")


def test_a_quota_takes_no_notice_of_stray_spaces(tmp_path):
    pool = write_pool(tmp_path / "a.parquet", [*LINES, "ข่าวเช้านี้"], domain=["chat", "chat ", "\u3000chat", "news"])
    batch = rayal.select(pool, strategy="random", n=3, quota={"chat ": 1}, compute=INLINE)
    assert sorted(batch.table["text"].to_pylist()) == sorted(LINES)
    assert batch.manifest["profiles"]["pool"]["domains"] == {"chat": 3, "news": 1}


def repeated(length, rows):
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), rows), ["x" * length])


@pytest.mark.parametrize(("length", "rows"), [(65 << 20, 1), (1 << 20, 1000), (600, 1_000_000)])
def test_parquet_that_expands_past_the_limit_is_refused(build, tmp_path, length, rows):
    build({"a.parquet": parquet(repeated(length, rows), store_schema=False)}).refused("a.parquet", "limit")
    cli("pool", "inspect", tmp_path / "a.parquet").refused("a.parquet", "limit")


@pytest.mark.parametrize("texts", [["x" * (2 << 20)], repeated(1000, 3000)], ids=["compressed", "dictionary"])
def test_arrow_that_expands_past_the_limit_is_refused(build, monkeypatch, texts):
    monkeypatch.setattr(archives, "MAX_BYTES", 1 << 20)
    build({"a.arrow": arrow(texts, codec="zstd")}).refused("a.arrow", "limit of 1 MiB")


def test_long_rows_under_the_limit_are_read_a_few_at_a_time(tmp_path):
    (tmp_path / "a").write_bytes(parquet(repeated(200_000, 400), store_schema=False))
    pool = open_pool(str(tmp_path / "a"))
    sizes = [len(chunk.table) for shard in pool.shards for chunk in read_shard(shard, pool.columns)]
    assert sum(sizes) == 400
    assert max(sizes) < 200
