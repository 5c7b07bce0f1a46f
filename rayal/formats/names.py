"""The formats' names, and which one a file's name stands for."""

from rayal.errors import InputError

EXTENSIONS = {
    "pipe": (".txt", ".label", ".pipe", ".seg", ".text"),
    "spaces": (),
    "conllu": (".conllu", ".conll"),
    "kytea": (".kytea", ".part"),
    "doccano": (".doccano.jsonl",),
    "jsonl": (".jsonl", ".ndjson"),
    "label-studio": (".json",),
    "parquet": (".parquet", ".pq"),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "xlsx": (".xlsx", ".xlsm"),
}
BATCH_FORMATS = ("parquet", "jsonl", "csv", "tsv", "xlsx", "pipe", "label-studio", "doccano")
PARTIAL_FORMATS = tuple(kind for kind in BATCH_FORMATS if kind not in ("pipe", "doccano"))

MANIFEST = ".manifest.json"
LABELLING_CONFIG = ".config.xml"
"""Added to a batch's name, these name the files beside it."""


def format_of(name: str) -> str | None:
    name = name.lower()
    for suffix in (".gz", ".xz", ".zip"):
        name = name.removesuffix(suffix)
    return next((kind for kind, endings in EXTENSIONS.items() if name.endswith(endings)), None)


def output_format(name: str, stated: str | None, allowed: tuple[str, ...], flag: str) -> str:
    kind = stated or format_of(name)
    if kind not in allowed:
        endings = ", ".join(EXTENSIONS[kind][0] for kind in allowed if EXTENSIONS[kind])
        if stated:
            raise InputError(f"{flag} cannot be {stated!r}: it should be one of {', '.join(allowed)}.")
        raise InputError(f"{name}: the name does not say what to write. End it with one of {endings}, or pass {flag}.")
    return kind
