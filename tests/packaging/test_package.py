"""`rayal package`, and the wheel that it writes, installed by pip."""

import ast
import base64
import importlib
import io
import json
import re
import subprocess
import sys
import tarfile
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from packaged import recipe
from support import INLINE, cli

import rayal
from rayal.models.lexicon import Lexicon
from rayal.models.mixture import Mixture
from rayal.packaging.weights import weights_of


@pytest.fixture(scope="module")
def built(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    flags = "--test", data / "test.txt", "--licence", "CC BY 4.0", "--json"
    return cli("package", data / "model", "--name", "shop_segmenter", "--out", out, *flags).json


@pytest.fixture(scope="module")
def site(built, scorer, tmp_path_factory):
    """A folder in which pip has installed the shrunk wheel, and an exact one that has rules."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "own.txt").write_text("ไอโฟนสิบห้า\nตา|กลม\n", "utf-8")
    ruled = rayal.package(scorer, folder, name="Ruled", dictionary=folder / "own.txt", rules=["all"])
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", "--target", folder]
    subprocess.run([*pip, built["path"], ruled["path"]], check=True, capture_output=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield folder


@pytest.fixture(scope="module")
def shop(site):
    return importlib.import_module("shop_segmenter")


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_shrunk_wheel_cuts_as_the_model_does(shop, scorer, corpus, built):
    lines = [sentence.text for sentence in corpus.test]
    assert shop.segment_many(lines) == scorer.segment_many(lines)
    assert built["test"]["same_sentences"] == 1


def test_the_size_and_f1_are_given_before_and_after(built, data):
    assert built["bytes_before"] == (data / "model").stat().st_size > 3 * built["bytes"]
    assert built["bytes"] == Path(built["path"]).stat().st_size
    assert built["test"]["word_f1_before"] == rayal.evaluate(data / "model", data / "test.txt").word_f1
    assert built["test"]["word_f1"] == pytest.approx(built["test"]["word_f1_before"], abs=0.001)


def test_a_costly_pruning_is_warned_of(data, tmp_path):
    flags = "--test", data / "test.txt", "--prune", 0.99
    outcome = cli("package", data / "model", "--name", "thin", "--out", tmp_path, *flags)
    assert "warning: Pruning costs" in outcome.err
    before, after = re.search(r"Word F1 +(\S+) before, (\S+) after", outcome.out).groups()
    assert float(after) < float(before)


def test_the_wheel_carries_its_rules(site, data, lines):
    ruled = importlib.import_module("Ruled")
    model = rayal.load(data / "model", dictionary=site / "own.txt", rules=["all"])
    query = "ไอโฟนสิบห้า 1,299.50 ตากลม"
    assert ruled.segment(query) == ["ไอโฟนสิบห้า", " ", "1,299.50", " ", "ตา", "กลม"]
    assert ruled.segment_many([*lines, query]) == model.segment_many([*lines, query])
    assert ruled.spans(query) == model.spans(query)


def test_many_threads_get_the_same_answers(shop, lines):
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(shop.segment, lines * 4)) == shop.segment_many(lines) * 4


@pytest.mark.parametrize(
    ("function", "argument"), [("segment_many", "ไปมา"), ("segment", b"a"), ("segment_many", [None])]
)
def test_the_wrong_type_is_refused(shop, function, argument):
    with pytest.raises(TypeError, match=r"segment\.|must be a str"):
        getattr(shop, function)(argument)


def test_the_command_answers_each_line_at_once_and_keeps_bad_bytes(site, shop, lines):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([site / "bin/shop_segmenter", "-"], env={"PYTHONPATH": site}, **pipes) as command:
        command.stdin.write(f"{lines[0]}\r\n".encode())
        command.stdin.flush()
        assert command.stdout.readline().decode() == "|".join(shop.segment(lines[0])) + "\n"
        out, errors = command.communicate(b"\xff\n\n|")
    assert (out, command.returncode) == (b"\xff\n\n\\|\n", 2)
    assert b"standard input, line 2: this is not UTF-8" in errors


def test_the_command_gives_offsets(site, shop, lines, tmp_path):
    (tmp_path / "in.txt").write_text(lines[0], "utf-8-sig")
    words = [sys.executable, "-m", "shop_segmenter", "--format", "jsonl", tmp_path / "in.txt"]
    row = json.loads(subprocess.check_output(words, cwd=site))
    assert (row["tokens"], [tuple(span) for span in row["spans"]]) == (shop.segment(lines[0]), shop.spans(lines[0]))


def test_the_wheel_imports_only_numpy_and_the_standard_library(built):
    files = contents(built["path"])
    nodes = [node for name, data in files.items() if name.endswith(".py") for node in ast.walk(ast.parse(data))]
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    outside = {module.split(".")[0] for module in modules} - {"shop_segmenter"}  # PyInstaller's hook names the package
    libraries = outside - sys.stdlib_module_names
    assert libraries == {"numpy", "spacy"}  # spaCy only when it is the caller
    assert re.findall(rb"Requires-Dist: (\w+)", b"".join(files.values())) == [b"numpy"]


def decoded_bytes(path, format):
    """Return all that a package holds, with its archive and the encoding of its arrays undone."""
    if format == "onnx":
        return Path(path).read_bytes()
    if format == "wheel":
        files = contents(path)
        [arrays] = re.findall(rb'ARRAYS = b"(.+)"', files["probe/data.py"])
        return b"".join([*files.values(), *contents(io.BytesIO(zlib.decompress(base64.b64decode(arrays)))).values()])
    with tarfile.open(path) as archive:
        text = b"".join(archive.extractfile(member).read() for member in archive)
    return text + b"".join(map(base64.b64decode, re.findall(rb'"((?:[\w+/=]{4}){8,})"', text)))


@pytest.mark.parametrize("format", ["wheel", "npm", "onnx"])
def test_a_package_holds_no_hash_of_a_sentence(scorer, tmp_path, format):
    package = decoded_bytes(rayal.package(scorer, tmp_path, name="probe", format=format)["path"], format)

    def is_inside(hashes):
        assert len(hashes) > 2
        return hashes[1:3].tobytes() in package

    assert is_inside(weights_of(scorer, "model").words), "the search must be able to find hashes that are there"
    seen = scorer.seen
    of_sentences = scorer.known.ids, scorer.known.keys, scorer.contexts, scorer.learnt, seen.passages, seen.lines
    assert not any(map(is_inside, of_sentences))


def test_the_card_says_what_is_inside(built, scorer):
    card = contents(built["path"])["shop_segmenter/MODEL_CARD.md"].decode()
    facts = f"{scorer.training['sentences']:,}", f"{built['test']['word_f1']:.3f}", "CC BY 4.0", "a hash of each"
    assert all(fact in card for fact in facts)


@pytest.mark.parametrize("kept", ["student", "labels_only"])
def test_the_card_says_when_a_pools_words_are_inside(scorer, tmp_path, kept):
    taught = replace(scorer, training=scorer.training | {"pool": {"kept": kept, "sentences": 12345}})
    card = contents(rayal.package(taught, tmp_path, name="taught")["path"])["taught/MODEL_CARD.md"].decode()
    assert ("12,345" in card) == ("words are inside too" in card) == (kept == "student")


@pytest.mark.parametrize("format", ["wheel", "npm", "onnx"])
def test_the_same_model_gives_the_same_bytes(data, scorer, tmp_path, format):
    first, second, again = (
        Path(rayal.package(model, tmp_path / folder, name="same", format=format)["path"])
        for model, folder in ((scorer, "a"), (data / "model", "b"), (scorer, "b"))
    )
    assert (first.name, first.read_bytes()) == (second.name, again.read_bytes())


def test_another_model_gets_another_version_and_replaces_nothing(models, tmp_path):
    assert len({rayal.package(model, tmp_path, name="twice")["path"] for model in models.values()}) == 2
    first = rayal.package(models["network"], tmp_path, name="twice", version="1.0")["path"]
    assert Path(first).name == "twice-1.0-py3-none-any.whl"
    with pytest.raises(rayal.InputError, match="--overwrite"):
        rayal.package(models["listed"], tmp_path, name="twice", version="1.0")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--name my-model", "cannot be imported"),
        ("--name class", "cannot be imported"),
        ("--name json", "clash"),
        ("--name python", "clash"),
        ("--name a --format jar", "wheel, npm or onnx"),
        ("--name a --version one", "1.0.0"),
        ("--name a --prune 1", "less than 1"),
        ("--name a --format onnx --rule url --rule space", "rules: url, space"),
    ],
)
def test_bad_flags_are_refused_and_nothing_is_written(data, tmp_path, flags, words):
    cli("package", data / "model", "--out", tmp_path, *flags.split()).refused(words)
    assert not list(tmp_path.iterdir())


def test_a_mixture_or_a_custom_model_is_refused_with_the_reason(scorer, tmp_path):
    reasons = {
        "averages several": Mixture.of([scorer.model] * 2, [0.5] * 2),
        "own code": SimpleNamespace(kind="bilstm"),
    }
    for reason, model in reasons.items():
        with pytest.raises(rayal.InputError, match=reason):
            rayal.package(replace(scorer, model=model), tmp_path, name="other")


def test_the_recipe_for_spacy_keeps_the_text_and_the_words(shop, lines):
    nlp = recipe("import spacy")["nlp"]
    for text in (*lines[:20], "", " ไป  มา ", "a\nb\tc"):
        document = nlp(text)
        assert document.text == text
        assert [t.text for t in document if not t.is_space] == [word for word in shop.segment(text) if word.strip()]


def test_the_recipe_for_a_service_answers_a_request(shop, lines):
    client = TestClient(recipe("from fastapi")["app"])
    assert client.get("/segment", params={"text": lines[0]}).json() == shop.segment(lines[0])


def test_the_recipe_for_onnx_cuts_as_the_wheel_does(shop, scorer, lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rayal.package(scorer, "dist", name="shop_segmenter", format="onnx")
    segment = recipe("import numpy")["segment"]
    assert [segment(text) for text in lines] == shop.segment_many(lines)


def test_a_saved_spacy_pipeline_loads_again(shop, lines, tmp_path):
    recipe("import spacy")["nlp"].to_disk(tmp_path / "pipeline")
    script = "import spacy, sys; print('|'.join(t.text for t in spacy.load(sys.argv[1])(sys.argv[2])))"
    text = lines[0].replace(" ", "")
    site = Path(shop.__file__).parents[1]
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "pipeline", text], cwd=site, text=True)
    assert printed.strip().split("|") == shop.segment(text)


def test_the_wheel_works_as_a_zip_and_says_its_version(built, shop, lines):
    script = "import json, sys, shop_segmenter as s; print(json.dumps([s.__version__, s.segment(sys.argv[1])]))"
    printed = subprocess.check_output([sys.executable, "-c", script, lines[0]], env={"PYTHONPATH": built["path"]})
    assert json.loads(printed) == [built["version"], shop.segment(lines[0])]


def test_the_wheels_pipe_text_is_rayals(site, data, tmp_path):
    (tmp_path / "in.txt").write_text("ก|ข\\ค <NE>ไป</NE> ก｜ข\tมา\n", "utf-8")
    by_wheel = subprocess.check_output(
        [sys.executable, "-m", "shop_segmenter", tmp_path / "in.txt"], cwd=site, text=True
    )
    assert by_wheel == cli("segment", data / "model", tmp_path / "in.txt", "--inline").out


def test_the_test_of_a_package_obeys_its_dictionary(scorer, corpus, tmp_path):
    labels = corpus.test[:100]
    joined = ["".join(label.tokens[:2]) for label in labels if " " not in label.tokens[:2]]
    built = rayal.package(scorer, tmp_path, name="joined", test=labels, dictionary=joined)
    assert built["test"]["word_f1"] == rayal.evaluate(scorer, labels, dictionary=joined).word_f1
    assert built["test"]["word_f1"] < rayal.evaluate(scorer, labels).word_f1 - 0.05


def test_a_name_or_a_number_that_occurred_once_is_not_in_a_package(corpus, tmp_path):
    secrets = ["0800000017", "กอหญ้า ใจสมมุติ"]
    labels = [*corpus.train, ["โทร", secrets[0], " ", secrets[1]]]
    weights = weights_of(rayal.train(labels, corpus.test[:50], replicas=1, compute=INLINE), "model")
    kept = {*weights.words.tolist(), *weights.word_list.tolist(), *weights.other_words.tolist()}
    assert kept.isdisjoint(Lexicon.of(secrets).hashes().tolist())
    assert weights.words.ndim == 1  # hashes, and no letters


def test_the_wheel_gives_the_models_parts(shop, scorer, lines):
    assert list(map(shop.parts, lines)) == list(map(scorer.parts, lines))
