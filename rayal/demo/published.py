"""Downloads open Thai corpora at pinned commits, checks them against their hashes and caches them."""

import hashlib
import logging
import os
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from rayal.demo.corpus import Corpus
from rayal.errors import RayalError, brief
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.storage import files

log = logging.getLogger(__name__)

_TUD = "UniversalDependencies/UD_Thai-TUD/58c2058bcd542a759c03bcac4cf6e48aff27cf50"
_PUD = "UniversalDependencies/UD_Thai-PUD/516638d39adfbc03fa3e7f7b33ce59555055a2d9"
_WISESIGHT = "PyThaiNLP/wisesight-sentiment/c1d063649abc3a6870b5fd1aae26cd1c64bdde7b"
PINNED = {
    "tud-train": (f"{_TUD}/th_tud-ud-train.conllu", "e0d7d4aef175e4c1427585d66425dfc5ec60114b47b42a2aa0f3b9b17a82382e"),
    "tud-dev": (f"{_TUD}/th_tud-ud-dev.conllu", "ad6a334d5cebb96e86b1d1928f30515765724e6041543833ad78393e3106dc93"),
    "tud-test": (f"{_TUD}/th_tud-ud-test.conllu", "294547eb580d2d44aee73f131355f7a9cb552a93515bef24b855d7366a24e2f7"),
    "pud": (f"{_PUD}/th_pud-ud-test.conllu", "0eeeaf5cf4352df2fe0b7f114e29d5ab5c1f54476faf64e99313de14d588a31b"),
    "wisesight": (
        f"{_WISESIGHT}/word-tokenization/wisesight-1000-samples-tokenised.label",
        "0d3f8f9958bbee6f9fcc9637fc41ca509ff0d42f1f204e7baaf633c1d2390f90",
    ),
}
_CREDIT = """These corpora were labelled by:
  UD Thai TUD (CC BY-SA 4.0): Sriwirote, Leong, Polpanumas, Thanyawong, Tjhi, Aroonmanakun, Rutherford and others
  UD Thai PUD (CC BY-SA 3.0): Uszkoreit, Nitisaroj, Sawanakunanon, Zeman and others
  Wisesight 1000 (CC0): Chantarapratin, Chormai, Prasertsom, Sawatphol, Yamada, Rutherford; Wisesight"""
_SEED_SENTENCES = 1000


def corpus(pinned: Mapping[str, tuple[str, str]] = PINNED) -> Corpus:
    """Gives the real corpus. Part of TUD's training set is the seed; the rest, PUD and Wisesight are the pool."""
    parts = {name: read_labels([str(fetch(*pin))], ReadOptions()) for name, pin in pinned.items()}
    domains = {"tud": parts["tud-train"][_SEED_SENTENCES:], "pud": parts["pud"], "wisesight": parts["wisesight"]}
    pool = [(domain, sentence) for domain, sentences in domains.items() for sentence in sentences]
    return Corpus(_CREDIT, parts["tud-train"][:_SEED_SENTENCES], parts["tud-dev"], parts["tud-test"], pool)


def fetch(path: str, sha256: str) -> Path:
    """Gives the cached copy of a pinned file, after downloading it if it is missing or has another hash."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rayal"
    copy = cache / path.rsplit("/", 1)[-1]
    if copy.exists() and hashlib.sha256(copy.read_bytes()).hexdigest() == sha256:
        return copy
    url = files.join(os.environ.get("RAYAL_DEMO_MIRROR", "https://raw.githubusercontent.com"), path)
    data = _download(url)
    if hashlib.sha256(data).hexdigest() != sha256:
        raise RayalError(f"{url}: the download does not have the pinned SHA-256 hash, so it was not kept. Try again.")
    files.write(str(copy), data, overwrite=True)
    return copy


def _download(url: str) -> bytes:
    log.info("Downloading %s", url)
    try:
        with urlopen(url, timeout=30) as response:
            return response.read()
    except (OSError, ValueError, HTTPException) as error:
        raise RayalError(f"{url}: the download failed ({brief(error)}). `rayal demo` needs no network.") from None
