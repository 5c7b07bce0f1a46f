"""The npm package, installed by npm and run by Node and by a browser, answers as the model that it came from."""

import json
import subprocess

import pytest
from packaged import IN_JAVASCRIPT, NAMES, answers_of, in_browser, npm_install

import rayal

FROM_INPUT = 'console.log(JSON.stringify(answersTo(JSON.parse(readFileSync(0, "utf8")))));'
IMPORTING = f'import {{ readFileSync }} from "node:fs"; import {NAMES} from "cutter";'
REQUIRING = f'const {{ readFileSync }} = require("node:fs"); const {NAMES} = require("cutter");'


def in_node(folder, file, script, texts=None):
    (folder / file).write_text(script)
    return json.loads(subprocess.check_output(["node", file], cwd=folder, input=json.dumps(texts), text=True))


@pytest.fixture(scope="module")
def packaged(ruled, tmp_path_factory):
    return rayal.package(ruled, tmp_path_factory.mktemp("npm"), name="cutter", format="npm")


@pytest.fixture(scope="module")
def project(packaged, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    npm_install(packaged["path"], folder)
    return folder


def test_with_no_rules_it_answers_as_the_model_does(segmenter, tangled_texts, tmp_path):
    npm_install(rayal.package(segmenter, tmp_path, name="cutter", format="npm")["path"], tmp_path)
    answers = in_node(tmp_path, "ask.mjs", IMPORTING + IN_JAVASCRIPT + FROM_INPUT, tangled_texts)
    assert answers == answers_of(segmenter, tangled_texts)


@pytest.mark.parametrize(
    ("file", "loading"), [("ask.mjs", IMPORTING), ("ask.cjs", REQUIRING)], ids=["import", "require"]
)
def test_with_rules_it_answers_as_the_model_does(project, ruled, tangled_texts, file, loading):
    answers = in_node(project, file, loading + IN_JAVASCRIPT + FROM_INPUT, tangled_texts)
    assert answers == answers_of(ruled, tangled_texts)


def test_a_browser_runs_it_with_no_bundler(project, ruled, tangled_texts):
    loading = f'import {NAMES} from "./node_modules/cutter/index.js";'
    (project / "page.js").write_text(f"{loading}{IN_JAVASCRIPT}window.answersTo = answersTo;")
    assert in_browser(project, "page.js", tangled_texts) == answers_of(ruled, tangled_texts)


def test_it_says_its_version(project, packaged):
    assert in_node(project, "version.mjs", IMPORTING + "console.log(JSON.stringify(version));") == packaged["version"]


def test_the_wrong_type_is_refused(project):
    script = IMPORTING + "try { segment(5); } catch (error) { console.log(JSON.stringify(String(error))); }"
    assert in_node(project, "wrong.mjs", script) == "TypeError: A text must be a string, not number."
