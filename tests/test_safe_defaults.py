"""With no option set, figures are honest, nothing is misread or dropped, and nothing leaks."""

import gzip
import json
import os
import subprocess
import sys
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from support import INLINE, cli, jsonl

import rayal
from rayal.formats.word_lists import read_words
from rayal.models import stored
from rayal.models.lexicon import Lexicon

QUICK = {"replicas": 1, "compute": INLINE}


def converted(folder, name, content, *flags):
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return cli("convert", folder / name, "--out", folder / "out.pipe", *flags)


def pool_of(folder, contents, *flags):
    (folder / "in").mkdir()
    for name, content in contents.items():
        (folder / "in" / name).write_text(content)
    assert cli("pool", "build", folder / "in", "--out", folder / "pool", *flags).status == 0
    return pq.read_table(folder / "pool")["text"].to_pylist()


def test_validation_sentences_among_the_labels_are_not_trained_on(corpus):
    clean, leaky = (rayal.train([*corpus.train, *more], corpus.test, **QUICK) for more in ([], corpus.test))
    assert stored.to_bytes(leaky) == stored.to_bytes(clean)


def test_evaluate_leaves_out_what_the_model_was_trained_on(scorer, corpus):
    mixed = rayal.evaluate(scorer, [*corpus.test, *corpus.train])
    assert mixed.sentences <= len(corpus.test)
    assert mixed.word_f1 == pytest.approx(rayal.evaluate(scorer, corpus.test).word_f1, abs=0.002)


def test_a_file_with_two_cuts_of_one_text_scores_1_against_itself(tmp_path):
    (tmp_path / "a.txt").write_text("ตา|กลม\nตาก|ลม\n")
    assert rayal.evaluate(tmp_path / "a.txt", tmp_path / "a.txt").word_f1 == 1


def test_a_comparison_lists_what_was_broken_and_what_was_mended():
    first, second = {"กขคง": ["กข", "คง"], "จฉชซ": ["จฉชซ"]}, {"กขคง": ["กขคง"], "จฉชซ": ["จฉ", "ชซ"]}
    against = rayal.evaluate(first.get, [["กข", "คง"], ["จฉ", "ชซ"]], against=second.get).against
    assert ("จฉ" in str(against["broken"]), "กข" in str(against["mended"])) == (True, True)
    assert "กข" not in str(against["broken"])


def test_changed_from_gives_just_the_lines_that_differ(data, scorer, corpus, tmp_path):
    other = rayal.train(corpus.train[:40], corpus.test[:20], tmp_path / "old", **QUICK)
    texts = [label.text for label in corpus.test[:60]]
    (tmp_path / "in.txt").write_text("\n".join(texts))
    flags = "--changed-from", tmp_path / "old", "--parts", "--format", "jsonl"
    rows = [json.loads(line) for line in cli("segment", data / "model", tmp_path / "in.txt", *flags).out.splitlines()]
    answers = ([(model.parts(text), model.index_terms(text)) for text in texts] for model in (other, scorer))
    differing = [line for line, (old, new) in enumerate(zip(*answers, strict=True), 1) if old != new]
    assert 0 < len(differing) < 60
    assert [row["line"] for row in rows] == differing
    assert all([*map(tuple, row["parts"])] == scorer.parts(row["text"]) for row in rows)


def test_changed_from_gives_a_line_whose_terms_change_though_its_cuts_do_not(data, scorer, tmp_path):
    listing = replace(scorer, listed_words=Lexicon.of(["note", "book"]).hashes())
    (tmp_path / "new").write_bytes(stored.to_bytes(listing))
    (tmp_path / "in.txt").write_text("pen\nNOTEBOOK\n")
    assert (
        cli("segment", tmp_path / "new", tmp_path / "in.txt", "--changed-from", data / "model").out == "2\tNOTEBOOK\n"
    )


def test_a_pipe_batch_that_nobody_checked_is_no_labels(data, tmp_path):
    rayal.select(data / "pool.parquet", tmp_path / "batch.txt", scorer=data / "model", n=5, compute=INLINE)
    cli("convert", tmp_path / "batch.txt", "--out", tmp_path / "a.jsonl").refused("none of its rows is labelled")


def test_words_between_spaces_are_read_from_a_tokens_column(tmp_path):
    converted(tmp_path, "a.csv", "tokens\n火车 快 到\n我们 走\n", "--label-format", "spaces")
    assert (tmp_path / "out.pipe").read_text() == "火车|快|到\n我们|走\n"


def test_a_span_that_was_dragged_over_a_space_marks_its_word_alone(tmp_path):
    converted(tmp_path, "a.jsonl", {"text": "แมวนอน ดี", "label": [[0, 3, "word"], [3, 7, "word"], [7, 9, "word"]]})
    assert (tmp_path / "out.pipe").read_text() == "แมว|นอน| |ดี\n"


@pytest.mark.parametrize("flags", [(), ("--label-format", "spaces")])
def test_a_parsers_features_are_never_words(tmp_path, flags):
    sentence = "# S-ID:{}\n* -1D\n+ -1D\n鳥 とり 鳥 名詞 6 普通名詞 1 * 0 * 0 NIL\n"
    sentence += "だ だ だ 判定詞 4 * 0 判定詞 25 基本形 2 NIL\nEOS\n"
    converted(tmp_path, "a.knp", sentence.format(1) + sentence.format(2), *flags).refused("features")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (
            "a.txt",
            "紅豆 红豆 [hong2 dou4] /red bean/\n書屋 书屋 [shu1 wu1] /study/\n",
            {"紅豆", "红豆", "書屋", "书屋"},
        ),
        ("a.csv", "word\nสูตร 2\nไซซ์ M\n", {"สูตร 2", "ไซซ์ M"}),
        ("a.csv", "word,count\nแมว,2\nนก,3\nTotal,5\n", {"แมว", "นก"}),
        ("a.csv", "Details,More\nword,count\nแมว,2\nนก,3\n", {"แมว", "นก"}),
        ("a.dict.yaml", "---\nname: shop\n...\n红豆\thong dou\n书屋\tshu wu\n", {"红豆", "书屋"}),
        ("a.txt", "あずき\t小豆\t名詞\nほんや\t本屋\t名詞\n", {"小豆", "本屋"}),
        ("a.txt", ";; okuri-nasi entries.\nあずき /小豆/\nほんや /本屋/\n", {"小豆", "本屋"}),
    ],
    ids=["CEDICT", "spaces", "a total", "two headers", "Rime", "an IME", "SKK"],
)
def test_a_published_lexicon_gives_its_words(tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    assert set(read_words([str(tmp_path / name)], None)) == words


def test_sentences_in_a_file_named_notice_are_in_the_pool(tmp_path):
    contents = {"notice.txt": "ประกาศปิดถนนวันจันทร์\n", "LICENSE": "Permission is hereby granted, free of charge\n"}
    assert pool_of(tmp_path, contents) == ["ประกาศปิดถนนวันจันทร์"]


def test_a_total_is_no_sentence(tmp_path):
    assert pool_of(tmp_path, {"a.csv": "text,count\nฝนตกหนัก,2\nแมวนอน,3\nTotal,5\n"}) == ["ฝนตกหนัก", "แมวนอน"]


def test_rows_under_a_key_are_rows(tmp_path):
    assert pool_of(tmp_path, {"a.json": '{"version": 1, "data": [{"text": "ฝนตกหนัก"}]}'}) == ["ฝนตกหนัก"]


def test_an_abbreviation_ends_no_row(tmp_path):
    rows = pool_of(tmp_path, {"a.txt": "วัดนี้สร้างขึ้นใหม่อีกครั้ง ในปี พ.ศ. 2480 โดยชาวบ้านในตำบล\n"}, "--cut", 40)
    assert any("พ.ศ. 2480" in row for row in rows)


def test_an_export_of_answers_is_compressed_as_its_name_says(team, tmp_path):
    team = team(model="perceptron")
    team.play()
    team.campaign.export(tmp_path / "a.csv.gz", set="answers")
    assert "text" in gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).decode().splitlines()[0]


def test_an_audit_never_lists_a_label_that_judges_the_model(team, corpus, tmp_path):
    wrong = [rayal.Sentence.from_tokens([label.text[:3], label.text[3:]]) for label in corpus.test[:10]]
    team = team(model="perceptron", test=[*wrong, *corpus.test[10:]])
    team.campaign.audit(tmp_path / "a.jsonl", n=50, compute=INLINE)
    assert {row["text"] for row in jsonl(tmp_path / "a.jsonl")}.isdisjoint(label.text for label in wrong)


def test_opening_a_model_imports_only_what_the_user_names(data, tmp_path):
    (tmp_path / "own.py").write_text("from custom import PairCounts\nprint('imported')\n")
    model = rayal.train(data / "train.txt", data / "validation.txt", model="custom:PairCounts", **QUICK)
    (tmp_path / "m").write_bytes(stored.to_bytes(replace(model, model=replace(model.model, kind="own:PairCounts"))))
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.path.dirname(__file__)])}
    command = [sys.executable, "-m", "rayal", "segment", tmp_path / "m"]
    refused, trusted = (
        subprocess.run(command, input="ฝนตก", env=env | more, capture_output=True, text=True, check=False)
        for more in ({}, {"RAYAL_MODELS": "own:PairCounts"})
    )
    assert (refused.returncode, refused.stdout, "RAYAL_MODELS=own:PairCounts" in refused.stderr) == (2, "", True)
    assert (trusted.returncode, "imported" in trusted.stdout) == (0, True)


def test_an_arm_does_not_go_with_the_test_set(team, tmp_path):
    cli("export", team().location, "--set", "test", "--arm", "active", "--out", tmp_path / "a.txt").refused("--arm")


def test_a_pool_is_not_built_with_more_domains_than_can_be_read(tmp_path):
    with pytest.raises(rayal.InputError, match="10,000 domains"):
        rayal.build_pool([{"text": f"ข้อความ {n}", "domain": f"d{n}"} for n in range(10_001)], tmp_path / "pool")
    assert not list(tmp_path.iterdir())


def test_the_next_build_removes_what_a_killed_one_left(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    script = "import sys, time; from rayal.storage.workshop import workshop_for\n"
    script += "with workshop_for(sys.argv[1], 'a' * 64, ''): print(flush=True); time.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", script, out / "pool"], stdout=subprocess.PIPE) as killed:
        killed.stdout.readline()
        killed.kill()
    assert len(list(out.iterdir())) == 1
    rayal.build_pool(["ฝนตกหนัก"], out / "pool")
    assert [path.name for path in out.iterdir()] == ["pool"]


def test_an_edited_class_reuses_no_cached_result(tmp_path):
    script = "import own; from rayal.storage.values import cache_key; print(cache_key(own.Strategy(1)))"
    keys = []
    for score in (1, 1, 22):
        source = f"@dataclass\nclass Strategy:\n    n: int\n    def score(self): return {score}\n"
        (tmp_path / "own.py").write_text(f"from dataclasses import dataclass\n{source}")
        keys.append(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    assert keys[0] == keys[1] != keys[2]


def test_an_excluded_sentence_is_not_trained_on_even_without_a_pool(corpus, data):
    common = {"validation": data / "validation.txt", "replicas": 1, "compute": INLINE}
    whole = rayal.train(corpus.train[:40] + corpus.test[:10], exclude=corpus.test[:10], **common)
    assert (whole.model.table == rayal.train(corpus.train[:40], **common).model.table).all()
