"""Search terms, and the recipes that put them in real engines."""

import lzma
import os
import random
import shutil
import subprocess
import sys
import tempfile
import unicodedata
from glob import glob
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaged import recipe
from support import INLINE, RESPELT_LETTERS, texts

import rayal
from rayal.runtime.parts import LONGEST_TERM

DISHES = ["ก๋วยเตี๋ยวเรือ", "ก๋วยเตี๋ยวน้ำตก", "ก๋วยเตี๋ยว", "เรือ", "น้ำตก", "ข้าว", "ขาว"]
LONG_WORD = "".join(random.Random(0).choices("0123456789", k=9000))
DOCUMENTS = [*DISHES, "ÉCLAIR\0", "ｉＰｈｏｎｅ “๑๕”", LONG_WORD, "", "?"]


def retyped(text):
    other_vowels = text.replace("้ำ", "\u0e4d้า").replace("ำ", "\u0e4dา").replace("แ", "เเ")
    return unicodedata.normalize("NFD", other_vowels.upper())


@pytest.fixture(scope="module")
def model(corpus):
    labels = [[dish] for dish in DISHES] * 20
    return rayal.train([*corpus.train, *labels], corpus.test[:50], replicas=1, compute=INLINE)


@pytest.mark.parametrize(
    ("typed", "terms"),
    [
        ("น\u0e4d้าตก", ["น้ำตก"]),
        ("E\u0301CLAIR", ["éclair"]),
        ("Straße İstanbul", ["strasse", "istanbul"]),
        ("ＡＢＣ １２", ["abc", "12"]),
        ("ｶﾞ", ["ガ"]),
        ("“ข้าว”? 😀\0\ud800เรือ\u200b", ["ข้าว", "เรือ"]),
        ("de\xadmo", ["demo"]),
        ("❤\ufe0f \u0e49 !", []),
        ("", []),
    ],
)
def test_terms_are_folded_words(model, typed, terms):
    assert model.query_terms(typed) == terms


def test_a_compound_is_indexed_with_its_parts_and_asked_for_whole(model):
    assert model.index_terms(DISHES[0]) == ["ก๋วยเตี๋ยวเรือ", "ก๋วยเตี๋ยว", "เรือ"]
    assert model.query_terms(DISHES[0]) == ["ก๋วยเตี๋ยวเรือ"]


def test_a_dictionary_entry_cuts_terms_in_any_case(model):
    assert model.with_rules(rayal.Rules([["Galaxy", "Tab"]])).query_terms("GALAXYTAB") == ["galaxy", "tab"]


def test_a_very_long_term_is_cut_short(model):
    assert model.index_terms(LONG_WORD) == [LONG_WORD[:LONGEST_TERM]]


@given(texts | st.text(RESPELT_LETTERS, max_size=12))
def test_any_text_finds_itself_by_terms_that_no_engine_would_split(model, text):
    terms = model.index_terms(text)
    assert set(model.query_terms(text)) <= set(terms)
    assert " ".join(terms).encode().decode().split() == terms
    assert all(letter.isalnum() for term in terms for letter in term if letter.isascii())


def test_either_typing_of_a_post_finds_the_other(model, corpora):
    with lzma.open(corpora / "thai-pool/social.txt.xz", "rt", encoding="utf-8") as file:
        pairs = [(post, retyped(post)) for post in islice(file, 20_000) if retyped(post) != post]
    misses = [pair for pair in pairs if model.index_terms(pair[0]) != model.index_terms(pair[1])]
    assert len(misses) < len(pairs) / 100


@pytest.fixture(scope="module")
def postgresql():
    """A new server, which listens only on a socket in its own folder. It refuses to run as root."""
    control = next(iter(glob("/usr/lib/postgresql/*/bin/pg_ctl")), None) or shutil.which("pg_ctl")
    if not control:
        pytest.skip("needs PostgreSQL")
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        user = "nobody" if os.geteuid() == 0 else None
        shutil.chown(folder, user or os.geteuid())

        def run(*arguments):
            command = [control, "--silent", "--pgdata", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        run("init", "--options", "--no-sync --auth trust --username shop --encoding UTF8 --locale C")
        run("start", "--log", "log", "--options", f"-k {folder} -h '' -F")
        for name, value in {"PGHOST": folder, "PGUSER": "shop", "PGDATABASE": "postgres"}.items():
            patch.setenv(name, value)
        yield
        run("stop", "--mode", "immediate")


@pytest.fixture(scope="module", params=["sqlite3", "tantivy", "psycopg"])
def search(request, model):
    """Gives the documents that an engine's recipe finds."""
    if request.param == "psycopg":
        request.getfixturevalue("postgresql")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "shop_segmenter", model)
        names = recipe(f"import {request.param}")
    for key, text in enumerate(DOCUMENTS):
        names["add"](key, text)
    return lambda query: [DOCUMENTS[key] for key in sorted(names["search"](query))]


@pytest.mark.parametrize(
    ("query", "documents"),
    [
        ("ก๋วยเตี๋ยว", DISHES[:3]),
        ("ข้าว", ["ข้าว"]),
        ("เรือ ก๋วยเตี๋ยว", DISHES[:1]),
        ("“น\u0e4d้าตก”? 😀\0", ["ก๋วยเตี๋ยวน้ำตก", "น้ำตก"]),
        ("éclair", ["ÉCLAIR\0"]),
        ("iphone", ["ｉＰｈｏｎｅ “๑๕”"]),
        pytest.param(LONG_WORD, [LONG_WORD], id="long"),
        ("NOT OR ข้าว*", []),
        ('"', []),
        ("", []),
    ],
)
def test_a_recipe_finds_just_these_documents(search, query, documents):
    assert search(query) == documents
