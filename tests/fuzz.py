"""Fuzzes one family of parsers, under a cap on time and memory. Usage: fuzz.py FAMILY FOLDER [libFuzzer's flags]

It needs `pip install atheris`. FOLDER keeps the inputs that reach new code, and a `failed-*` file for each place that
raised anything but an InputError. An input's first two bytes choose its file name and its flags.
"""

import io
import logging
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import atheris

# numba cannot compile what has been instrumented, so the kernels are imported first.
import rayal.models.lexicon
import rayal.text.folded_keys  # noqa: F401

with atheris.instrument_imports(include=["rayal"]):
    from formats.test_layouts import PUBLISHED, TEXT_FORMATS, THAI
    from pool.test_sources import SOURCES

    from rayal.campaign.settings import CampaignSettings
    from rayal.campaign.settings_file import from_toml, to_toml
    from rayal.errors import InputError
    from rayal.formats import FORMATS
    from rayal.formats.label_files import read_exclusions, read_labels
    from rayal.formats.reader import ReadOptions
    from rayal.formats.word_lists import read_rules, read_words
    from rayal.formats.writer import labels_file
    from rayal.pool.source_files import source_files
    from rayal.pool.sources import SourceOptions, SourceReader
    from rayal.text.sentence import Sentence

    list(FORMATS.values())

LABELS = [Sentence.from_tokens(tokens) for tokens in THAI]
ROWS = [
    '{"text": "ฝนตก", "tokens": [{"text": "ฝน", "ws": false}, {"text": "ตก"}], "answer": "accept", "spans": []}',
    '{"tokens": ["火", "车"], "tags": ["B", "E"], "id": "s1", "annotator": "a", "seconds": 2, "comment": "c"}',
    '{"text": "ฝนตก", "suggestion": "ฝน|ตก", "segmented": "ok", "stretch": "ฝน", "stretch_start": 0, "stretch_end": 2}',
    '{"data": "ฝนตก", "entities": [{"start_offset": 0, "end_offset": 2, "label": "word"}], "Comments": ["ok"]}',
    '{"text": "ฝนตก", "partial": "ฝ-น|ต?ก"}',
]
SHEETS = ["tokens,tags\n\"['火' '车']\",\"['B', 'E']\"\n", "text;suggestion;segmented;seconds\nฝนตก;ฝน|ตก;ฝน?ตก;1,5\n"]
LISTS = {"a.txt": "ฝน 12 n\n# note\nแมว/NN\n", "a.csv": 'word,n\nฝน,1\n"แมว",2\n', "a.json": '{"words": ["ฝน"]}'}


def pool_chunks(path, text_column, domain_column, cut=None):
    reader = SourceReader(SourceOptions(text_column, domain_column, None, cut))
    return [chunk for file in source_files(path, None, text_column, domain_column) for chunk in reader.chunks(file)]


def written(*kinds):
    return [(f"a{FORMATS[kind].extensions[0]}", labels_file("a", kind, LABELS)) for kind in kinds]


def labels_as(*kinds):
    readers = [lambda path, kind=kind: read_labels([path], ReadOptions(kind)) for kind in (None, None, *kinds)]
    return [
        *readers,
        lambda path: read_labels([path], ReadOptions(None, "gbk", skip_corrupt=True)),
        lambda path: read_exclusions([path], None),
    ]


FAMILIES = {
    "text": (
        [*(("a.txt", text) for text, _ in PUBLISHED.values()), *written("pipe", "conllu", "kytea"), ("a", "ฝน ตก\n")],
        labels_as(*TEXT_FORMATS),
    ),
    "json": ([*(("a.jsonl", row) for row in ROWS), *written("jsonl", "label-studio", "doccano")], labels_as("doccano")),
    "tables": ([*(("a.csv", sheet) for sheet in SHEETS), *written("csv", "tsv", "xlsx", "parquet")], labels_as("tsv")),
    "sources": (
        [*SOURCES.items(), *LISTS.items(), ("a.toml", to_toml(CampaignSettings(pool="pool")))],
        [
            lambda path: pool_chunks(path, "text", None),
            lambda path: pool_chunks(path, "2", "1", cut=20),
            lambda path: read_words([path], None),
            lambda path: read_rules([path], []),
            lambda path: from_toml(Path(path).read_bytes(), path),
        ],
    ),
}


def main(family, folder, *flags):
    logging.basicConfig(stream=io.StringIO(), level=logging.CRITICAL)
    samples, readers = FAMILIES[family]
    folder = Path(folder)
    names = sorted({name for name, _ in samples})
    for part in ("corpus", "files"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, (name, content) in enumerate(samples):
        for flag in range(len(readers)):
            data = content.encode() if isinstance(content, str) else content
            (folder / f"corpus/sample-{number}-{flag}").write_bytes(bytes([names.index(name), flag]) + data)

    def read(data):
        name, flag = data[:2].ljust(2, b"\0")
        path = folder / "files" / names[name % len(names)]
        path.write_bytes(data[2:])
        try:
            with suppress(InputError):
                readers[flag % len(readers)](str(path))
        except Exception as error:
            place = [frame for frame in traceback.extract_tb(error.__traceback__) if "rayal" in frame.filename][-1]
            failed = folder / f"failed-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            if not failed.exists():
                failed.write_bytes(data)
                print(f"{failed.name}, from {path.name}: {data[2:300]!r}\n{traceback.format_exc()}", flush=True)

    limits = ["-max_total_time=600", "-timeout=30", "-rss_limit_mb=1536", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *limits, *flags], read)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
