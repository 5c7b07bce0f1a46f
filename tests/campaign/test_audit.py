from pathlib import Path

import pytest
from support import INLINE, cli, jsonl, write_jsonl, write_pool

import rayal
from rayal.formats.label_files import read_records
from rayal.formats.reader import ReadOptions
from rayal.formats.text import pipe
from rayal.formats.tools.page import markup
from rayal.text.cuts import CutCounts, flipped, places_of
from rayal.text.sentence import BREAK

SETS = {"seed": "train", "validation": "validation", "test": "test"}
QUICK = {"model": "perceptron", "compute": INLINE}


def spoilt(label):
    """The label without its first break."""
    return flipped(label, [label.gaps.index(BREAK)])


@pytest.fixture
def planted(corpus, tmp_path):
    """Small sets with one wrong label each. Gives their files, and the right cut of each wrong label."""
    files = {}
    right = {}
    for name, size in {"train": 300, "validation": 40, "test": 40}.items():
        labels = list(getattr(corpus, name)[:size])
        row = next(row for row, label in enumerate(labels) if len(label.tokens) > 4 and " " not in label.text)
        right[labels[row].text] = pipe.to_pipe(labels[row])
        labels[row] = spoilt(labels[row])
        files[name] = tmp_path / f"{name}.txt"
        files[name].write_bytes(pipe.write(labels))
    return files, right


@pytest.fixture
def small(team, planted):
    return team(**planted[0], model="perceptron")


def audited(team, name="audit.jsonl", **options):
    team.campaign.audit(team.scratch / name, overwrite=True, **QUICK, **options)
    return jsonl(team.scratch / name)


def all_labels(team):
    return {part: team.labels(set=part) for part in SETS}


def test_wrong_labels_in_files_come_first_with_their_place(planted, tmp_path):
    files, right = planted
    flags = [flag for path in files.values() for flag in ("--train", path)]
    out = tmp_path / "audit.jsonl"
    assert (
        cli("audit", *flags, "--out", out, "-n", 6, "--model", "perceptron", "--inline", "--json").json["listed"] == 6
    )
    rows = {row["text"]: row for row in jsonl(out)}
    for text, cut in right.items():
        path, line = rows[text]["source"].split(", line ")
        assert rows[text]["suggestion"] == Path(path).read_text("utf-8").splitlines()[int(line) - 1] != cut
        assert rows[text]["unsettled"].startswith(cut.split("|")[0] + "?")
        assert "".join(cut.split("|")[:2]) in rows[text]["their_comments"]


@pytest.mark.parametrize("command", ["ingest", "revise"])
def test_answers_correct_the_training_labels_and_are_not_asked_again(small, planted, command):
    right = planted[1]
    before = all_labels(small)
    rows = audited(small, n=8)
    getattr(small.campaign, command)(small.file([row | {"segmented": right.get(row["text"], "ok")} for row in rows]))
    expected = before | {"seed": {text: right.get(text, cut) for text, cut in before["seed"].items()}}
    assert all_labels(small) == expected != before
    assert not {row["id"] for row in rows} & {row["id"] for row in audited(small)}


def test_a_confirmation_is_recorded_once_and_can_be_undone(small):
    [row] = audited(small, n=1)
    path = small.file([row | {"segmented": "ok"}])
    assert [small.campaign.revise(path)["revision"] for _ in range(2)] == [1, None]
    small.campaign.undo()
    assert audited(small, n=1) == [row]


def test_a_wrong_stretch_is_listed_and_corrected_alone(team, planted, gold, tmp_path):
    lines = list(gold)
    long = {"".join(lines[at : at + 8]): "|".join(gold[line] for line in lines[at : at + 8]) for at in range(0, 240, 8)}
    team = team(**planted[0], model="perceptron", pool=write_pool(tmp_path / "p.parquet", list(long)), guards=False,
                partial=True, n=5)  # fmt: skip
    row = max(team.rows(), key=lambda row: len(row["stretch"]))
    right = row["suggestion"]
    team.deliver([row | {"segmented": pipe.to_pipe(spoilt(pipe.from_pipe(right)))}])
    [asked] = [listed for listed in audited(team) if listed["id"] == "d-" + row["id"]]
    assert asked["stretch"] == row["stretch"] != row["text"]
    assert team.campaign.revise(team.file([asked | {"segmented": right}]))["gaps_changed"] == 1


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet", "a.txt", "a.doccano.jsonl", "a.json", "a.html"])
def test_an_untouched_audit_answers_nothing_in_any_format(tmp_path, name):
    (tmp_path / "labels.txt").write_text("ab|cd|e\nx|abcd\n", "utf-8")
    rayal.audit(tmp_path / "labels.txt", tmp_path / name, word="ab|cd")
    [(_, [record])] = read_records([str(tmp_path / name)], ReadOptions())
    assert (record.id[:2], record.text, record.labels, record.mark) == ("d-", "xabcd", None, None)
    if name == "a.html":
        [item] = markup.data_of((tmp_path / name).read_text("utf-8"))["items"]
        assert [(answer["gaps"], answer["comment"]) for answer in item["answers"]] == [
            ("1000", None),
            ("1010", "abcd → ab|cd"),
        ]


def test_one_word_is_reviewed_changed_everywhere_and_undone(small):
    before = all_labels(small)
    cuts = [cut.split("|") for labels in before.values() for cut in labels.values()]
    word = max({word for cut in cuts for word in cut if len(word) > 3}, key=lambda w: (sum(w in c for c in cuts), w))
    new = f"{word[:2]}|{word[2:]}"
    expected = {
        part: {
            text: "|".join(new if token == word else token for token in cut.split("|")) for text, cut in labels.items()
        }
        for part, labels in before.items()
    }
    changed = {text: cut for part in SETS for text, cut in expected[part].items() if cut != before[part][text]}
    shown = cli("audit", "--campaign", small.location, "--word", new, "--out", small.scratch / "w.jsonl", "--json").json
    assert shown["cuts"] == {word: sum(cut.count(word) for cut in cuts)}
    assert {row["text"]: row["suggestion"] for row in jsonl(shown["path"])} == changed

    assert cli("revise", small.location, "--word", new, "--dry-run", "--json").json["changed"] == len(changed)
    assert all_labels(small) == before
    assert small.campaign.revise(word=new)["changed_by_set"].keys() == SETS.keys()
    assert all_labels(small) == expected
    small.campaign.undo()
    assert all_labels(small) == before


def test_changing_a_word_does_not_exempt_a_label_from_audit(small, planted):
    text, cut = next(iter(planted[1].items()))
    assert small.campaign.revise(word="".join(cut.split("|")[-2:]))["changed"]
    assert text in {row["text"] for row in audited(small)}


def test_changing_a_word_leaves_a_dispute_open(small):
    [row] = small.answered(small.rows()[:1])
    small.deliver([row | {"segmented": "?".join(row["segmented"].rsplit("|", 1))}])
    shown = cli("revise", small.location, "--word", "|".join(row["segmented"].split("|")[0]))
    assert "1 label in dispute" in shown.err
    assert small.campaign.disputes(small.scratch / "d.jsonl")["disputes"] == 1


def test_a_string_inside_a_longer_word_is_not_that_word():
    assert list(places_of("aa", pipe.from_pipe("aa|aab|a|a|a|baa"))) == [(0, 2), (5, 7)]


def test_a_string_that_is_cut_two_ways_is_counted_without_the_label_itself():
    labels = [pipe.from_pipe(line) for line in ("ab|c", "abc", "abc", "a|bc")]
    counts = CutCounts.of(labels)
    assert sorted(counts.around(labels[0])) == [(0, 0, 0), (1, 0, 2)]
    assert sorted(counts.around(labels[1])) == [(0, 1, 1), (1, 1, 1)]


def test_bad_requests_are_refused(small, tmp_path):
    out = ("--out", tmp_path / "a.csv")
    cli("audit", *out).refused("--train", "--campaign")
    cli("audit", "--campaign", small.location, *out, "-n", 0).refused("-n")
    cli("audit", "--campaign", small.location, *out, "--word", "|").refused("--word")
    few = write_jsonl(tmp_path / "few.jsonl", [{"segmented": "a|b"}])
    cli("audit", "--train", few, *out, "--inline").refused("20 different")
    cli("revise", small.location).refused("--word")
    assert not (tmp_path / "a.csv").exists()
