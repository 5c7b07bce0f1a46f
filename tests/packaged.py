"""Asks a model, a wheel and an npm package the same questions, and runs the recipes of the docs."""

import functools
import http.server
import json
import os
import re
import shutil
import subprocess
import threading

import pytest
from playwright.sync_api import sync_playwright
from support import ROOT

IN_PYTHON = """
import json, sys
import cutter
questions = cutter.segment, cutter.spans, cutter.parts, cutter.index_terms, cutter.query_terms
with open(sys.argv[1]) as file:
    texts = json.load(file)
assert cutter.segment_many(texts) == list(map(cutter.segment, texts))
answers = [[question(text) for question in questions] for text in texts]
with open(sys.argv[2], "w") as file:
    json.dump({"backend": cutter.backend(), "answers": answers}, file)
"""
IN_JAVASCRIPT = """
const inCodePoints = (text, spans) => {
  const offsets = [0];
  [...text].forEach((letter, at) => offsets.push(...Array(letter.length).fill(at + 1)));
  return spans.map(([start, end]) => [offsets[start], offsets[end]]);
};
const answersTo = (texts) => texts.map((text) => [
  segment(text), inCodePoints(text, spans(text)), inCodePoints(text, parts(text)), indexTerms(text), queryTerms(text),
]);
"""
NAMES = "{ indexTerms, parts, queryTerms, segment, spans, version }"


def answers_of(segmenter, texts):
    """Return the answer to each question about each text, as JSON holds it."""
    questions = segmenter.segment, segmenter.spans, segmenter.parts, segmenter.index_terms, segmenter.query_terms
    return json.loads(json.dumps([[question(text) for question in questions] for text in texts]))


def asked(program, texts, folder, **environment):
    """Run a command whose last word is a program made of IN_PYTHON, and return what that found."""
    (folder / "texts.json").write_text(json.dumps(texts))
    command = [*program, "texts.json", "answers.json"]
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, input=b"", capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return json.loads((folder / "answers.json").read_text())


def npm_install(path, folder):
    (folder / "package.json").write_text("{}")
    subprocess.run(["npm", "install", "--offline", "--no-audit", path], cwd=folder, check=True, capture_output=True)


def in_browser(folder, script, texts):
    """Open a page that allows only its own scripts and WebAssembly, and call the `answersTo` that a module sets."""
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    policy = """<meta http-equiv="Content-Security-Policy" content="script-src 'self' 'wasm-unsafe-eval'">"""
    (folder / "index.html").write_text(f'<!doctype html>{policy}<script type="module" src="{script}"></script>')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            return json.loads(page.evaluate("json => JSON.stringify(answersTo(JSON.parse(json)))", json.dumps(texts)))
        finally:
            server.shutdown()


def recipe(first_words):
    """Run the example in the docs that starts with these words, and return the names that it defines."""
    page = "".join((ROOT / f"docs/guide/{name}.md").read_text("utf-8") for name in ("shipping", "search"))
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {}
    exec(next(block for block in blocks if block.startswith(first_words)), names)
    return names
