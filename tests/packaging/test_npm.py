"""The npm package, installed by npm and run by Node, is held to the cuts and parts of the model that it came from."""

import json
import random
import subprocess

import pytest
from support import RESPELT_LETTERS

import rayal

SCRIPT = """
import { readFileSync } from "node:fs";
import { parts, segment, spans, version } from "cutter";
const words = (text, found) => found.map(([start, end]) => text.slice(start, end));
const cut = (text) => [segment(text), words(text, spans(text)), words(text, parts(text))];
console.log(JSON.stringify({ version, cuts: JSON.parse(readFileSync(0, "utf8")).map(cut) }));
"""
RULED = [
    "ดูhttps://example.org/a_(b)?c=1).นะ a.b+c@mail.example.org. โทร02-000-0000ค่ะ ลด12,345.75,บาท",
    "#ลดทั้งร้าน_Sale9# 学F#入门 ＃樱花节 ขายtab s9 tab s90 มีตากลมตากลมี 食べるケーキOK",
]


def in_node(made, folder, texts):
    (folder / "package.json").write_text('{"type": "module"}')
    subprocess.run(
        ["npm", "install", "--offline", "--no-audit", made["path"]], cwd=folder, check=True, capture_output=True
    )
    (folder / "cut.js").write_text(SCRIPT)
    return json.loads(subprocess.check_output(["node", "cut.js"], cwd=folder, input=json.dumps(texts), text=True))


@pytest.mark.parametrize("rules", [rayal.Rules(), rayal.Rules(["tab s9", ["ตา", "กลม"], "น้ำแข็ง"], ["all"])], ids=bool)
def test_it_cuts_as_the_model_does(segmenter, rules, lines, tmp_path):
    dice, segmenter = random.Random(1), segmenter.with_rules(rules)
    letters = [*"กเาำ\u0e4d\u0e49a1#@.,- \r\n\u200d👩🏽🇹\u17d2", "ตากลม", "www."]
    texts = [*lines, *RULED, *("".join(dice.choices(letters, k=dice.randint(1, 12))) for _ in range(500))]
    texts += ("".join(dice.choices(RESPELT_LETTERS, k=dice.randint(1, 12))) for _ in range(2000))
    made = rayal.package(segmenter, tmp_path, name="cutter", format="npm")
    found = in_node(made, tmp_path, texts)
    assert found["version"] == made["version"]
    for text, cuts in zip(texts, found["cuts"], strict=True):
        assert cuts == [segmenter.segment(text)] * 2 + [[text[start:end] for start, end in segmenter.parts(text)]], text
