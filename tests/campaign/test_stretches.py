"""Stretches, from a batch in each format to the one label of their row."""

import csv
import io
import json
import random
from itertools import pairwise

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from label_studio_sdk.label_interface import LabelInterface
from support import INLINE, jsonl, write_jsonl
from tiny import copied, slipped, tiny_team

import rayal
from rayal.campaign.intake.replies import replies_in
from rayal.campaign.intake.row_matcher import Matcher, labels_in
from rayal.campaign.labels import updates
from rayal.campaign.labels.entry import labels_of
from rayal.campaign.labels.ledger import ARMS, Ledger
from rayal.campaign.labels.rows import gaps_to_text
from rayal.campaign.labels.tally import Tallier
from rayal.campaign.labels.updates import suggestion_for
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.batch_files import annotators_table, asked_of, rows_to_send
from rayal.campaign.rounds.claims import Ask, claimed_rows
from rayal.errors import InputError
from rayal.formats.format import Record
from rayal.formats.label_files import read_labels, read_records
from rayal.formats.names import format_of
from rayal.formats.reader import ReadOptions
from rayal.formats.text.pipe import from_pipe, to_pipe
from rayal.formats.writer import batch_files
from rayal.text.sentence import BREAK, NO_BREAK, UNKNOWN, Sentence
from rayal.text.stretches import known_stretches, only, part_of, stretch_id, uncovered, within

ROW = from_pipe("ฉัน|นั่ง|ตาก|ลม|อยู่|ริม|น้ำ")
ASKED = (7, 12)
NAMES = ["b.csv", "b.xlsx", "b.parquet", "b.jsonl", "b.txt", "b.doccano.jsonl", "b.json"]


def drawn(wanted):
    return [Ask(text, None, stretch) for text, stretch in wanted]


def issue(path):
    ledger = Ledger()
    [row] = claimed_rows({"active": drawn([(ROW.text, ASKED)])}, ledger)
    row["suggestion"] = suggestion_for(row, from_pipe("ฉัน|นั่ง|ตา|กลม|อยู่|ริม|น้ำ"))
    updates.add_round(ledger, 1, [row])
    path.write_bytes(batch_files(str(path), format_of(path.name), annotators_table([row], "b"))[str(path)])
    return ledger


def answer(path, typed):
    """Answer the batch's one row as a person would in its tool, where `~` is the label for a cut word."""
    words = from_pipe(typed.strip("~?"))
    cut = [typed[0] == "~", *[False] * (len(words.spans) - 2), typed[-1] == "~"]
    spans = [(*span, "cut word" if is_cut else "word") for span, is_cut in zip(words.spans, cut, strict=True)]
    if path.suffix == ".txt":
        path.write_text(f"{path.read_text().split()[1]}\t{typed}\n")
    elif path.suffix == ".json":
        result = [{"value": {"start": start, "end": end, "labels": [label]}} for start, end, label in spans]
        path.write_text(json.dumps([json.loads(path.read_bytes())[0] | {"annotations": [{"result": result}]}]))
    elif "doccano" in path.name:
        write_jsonl(path, [jsonl(path)[0] | {"id": 17, "label": spans}])
    elif path.suffix == ".jsonl":
        write_jsonl(path, [jsonl(path)[0] | {"segmented": typed}])
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist([pq.read_table(path).to_pylist()[0] | {"segmented": typed}]), path)
    elif path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book.active.cell(2, [cell.value for cell in book.active[1]].index("segmented") + 1, typed)
        book.save(path)
    else:
        header, row = csv.reader(io.StringIO(path.read_text("utf-8-sig")))
        row[header.index("segmented")] = typed
        with path.open("w", newline="") as stream:
            csv.writer(stream).writerows([header, row])


def taken_in(ledger, path):
    [(_, [record])] = read_records([str(path)], ReadOptions())
    return gaps_to_text(labels_in(record, Matcher(ledger).find(record, None)).gaps)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("typed", "gaps"), [("ตาก|ลม", "100101"), ("~ตาก|ลม", "000101"), ("ตาก|ลม~", "100100")])
def test_an_edge_is_a_break_unless_it_is_said_to_cut_a_word(tmp_path, name, typed, gaps):
    ledger = issue(tmp_path / name)
    answer(tmp_path / name, typed)
    assert taken_in(ledger, tmp_path / name) == "?" * 6 + gaps + "?" * 9


@pytest.mark.parametrize("name", NAMES)
def test_an_answered_stretch_can_be_trained_on_without_a_campaign(tmp_path, name):
    issue(tmp_path / name)
    answer(tmp_path / name, "ตาก|ลม")
    expected = from_pipe("ตาก|ลม") if name == "b.txt" else only(ROW, ASKED)
    assert read_labels([str(tmp_path / name)], ReadOptions()) == [expected]


def test_pipe_text_without_its_row_drops_a_cut_word(tmp_path):
    issue(tmp_path / "b.txt")
    answer(tmp_path / "b.txt", "~ตา|ก|ลม")
    assert read_labels([str(tmp_path / "b.txt")], ReadOptions()) == [from_pipe("ก|ลม")]


@pytest.mark.parametrize("lost", [["id"], ["text"], ["id", "text"], ["id", "stretch_start", "stretch_end"]])
def test_a_stretch_is_found_though_columns_were_deleted(tmp_path, lost):
    path = tmp_path / "b.jsonl"
    ledger = issue(path)
    write_jsonl(path, [{key: cell for key, cell in jsonl(path)[0].items() if key not in lost} | {"segmented": "ok"}])
    assert taken_in(ledger, path) == "?" * 6 + "101001" + "?" * 9


def test_a_typed_stretch_has_its_edges_though_its_id_was_deleted(tmp_path):
    path = tmp_path / "b.jsonl"
    ledger = issue(path)
    write_jsonl(path, [jsonl(path)[0] | {"id": None, "segmented": "ตาก|ลม"}])
    assert taken_in(ledger, path) == gaps_to_text(only(ROW, ASKED).gaps)


@pytest.mark.parametrize("kind", ["pipe", "doccano"])
def test_a_stretch_of_release_0_1_0_is_never_sent_out_without_its_row(kind):
    table = annotators_table([{"text": ROW.text, "stretch": ASKED, "suggestion": None}], "b")
    with pytest.raises(InputError, match="within their rows"):
        batch_files("b", kind, table)


def test_stretches_that_come_back_uncut_are_taken_for_raw_text(tmp_path):
    path = tmp_path / "b.jsonl"
    issue(path)
    write_jsonl(path, [row | {"segmented": row["stretch"]} for row in jsonl(path) * 2])
    with pytest.raises(InputError, match="raw, unsegmented"):
        read_labels([str(path)], ReadOptions())


def test_a_label_of_a_whole_row_is_told_that_only_stretches_were_issued(tmp_path):
    matcher = Matcher(issue(tmp_path / "b.csv"))
    [(reject, _)] = replies_in("a.txt", [Record(1, labels=ROW)], matcher, "", False).refusals
    assert "only stretches" in reject["reason"]


@pytest.mark.parametrize("wanted", [(3, 10), (7, 12), (10, 16), None])
def test_after_a_restore_an_answered_stretch_fills_any_draw_that_overlaps_it(wanted):
    ledger = Ledger()
    gaps = gaps_to_text(only(ROW, ASKED).gaps)
    waiting = {"id": stretch_id(ROW.text, ASKED), "gaps": gaps, "voter": "", "text": ROW.text}
    updates.add_answers(ledger, [waiting], 0)
    rows = claimed_rows({"active": drawn([(ROW.text, wanted)])}, ledger)
    sent = [row["stretch"] for row in rows_to_send(ledger, rows)]
    updates.add_round(ledger, 1, rows)
    assert sent == uncovered(wanted or (0, len(ROW.text)), [ASKED])
    assert ledger.labels("bought") == [only(ROW, ASKED)]


def test_the_space_between_two_stretches_is_not_bought():
    text = "ฉันนั่ง ตากลม อยู่ริมน้ำ"
    stretches = drawn([(text, (0, 7)), (text, (8, 13))])
    ledger = Ledger()
    updates.add_round(ledger, 1, claimed_rows({"active": stretches}, ledger))
    rows = claimed_rows({"passive": drawn([(text, None)])}, ledger)
    assert [row["stretch"] for row in rows if row["issued"]] == [(13, len(text))]


def test_label_studio_accepts_the_interface_and_the_suggestion_of_a_stretch():
    row = {"id": stretch_id(ROW.text, ASKED), "text": ROW.text, "stretch": ASKED, "suggestion": gaps_to_text(ROW.gaps)}
    written = batch_files("b.json", "label-studio", annotators_table([row], "b"))
    interface = LabelInterface(written["b.json.config.xml"].decode())
    interface.validate()
    assert interface.validate_prediction(json.loads(written["b.json"])[0]["predictions"][0])


def test_a_sheet_shows_nothing_of_the_rest_of_the_row(tmp_path):
    issue(tmp_path / "b.xlsx")
    page = openpyxl.load_workbook(tmp_path / "b.xlsx").active
    shown = [cell.value for cell in page[2] if not page.column_dimensions[cell.column_letter].hidden]
    assert shown[1:3] == ["…【ตากลม】…", "ตา|กลม"]
    assert not any("นั่ง" in str(cell) for cell in shown)


@pytest.mark.parametrize(
    ("typed", "expected"), [("~|b?", "1101"), ("~~|b?", "0101"), ("~|b?~", "1100"), ("~|x?", None)]
)
def test_a_stretch_that_ends_in_a_marks_own_character_is_not_taken_for_marked(typed, expected):
    labels = within("a~b?c", (1, 4), from_pipe(typed), BREAK)
    assert (labels and gaps_to_text(labels.gaps)) == expected


@pytest.mark.parametrize("seed", range(40))
def test_whatever_the_arms_draw_no_gap_is_bought_twice_and_each_gets_just_its_own(seed):
    rng = random.Random(seed)
    ledger = Ledger()
    gold = {text: Sentence(text, bytes(rng.choices([0, 1], k=11))) for text in ("a" * 12, "b" * 12, "c" * 12)}
    cuts = {text: [0, *sorted(rng.sample(range(2, 11, 2), rng.randrange(4))), 12] for text in gold}
    left = {
        "active": [(text, pair) for text, draws in cuts.items() for pair in pairwise(draws)],
        "passive": [(text, None) for text in gold],
    }
    asked = []
    wanted = {arm: [] for arm in ARMS}
    for number in (1, 2, 3):
        now = {arm: rng.sample(draws, min(len(draws), 2 if arm == "active" else 1)) for arm, draws in left.items()}
        rows = claimed_rows({arm: drawn(draws) for arm, draws in now.items() if draws}, ledger)
        updates.add_round(ledger, number, rows)
        for row in (row for row in rows if row["issued"]):
            asked += [(row["text"], at) for at in range(*row["stretch"] or (0, 12))]
            gaps = gaps_to_text(asked_of(row, gold[row["text"]]).gaps)
            updates.add_answers(ledger, [{"id": updates.shown_id(row), "gaps": gaps, "voter": ""}], 0)
        for arm, draws in now.items():
            left[arm] = [draw for draw in left[arm] if draw not in draws]
            wanted[arm] += [(text, stretch or (0, 12)) for text, stretch in draws]
            known = {
                (text, at): gold[text].gaps[at]
                for text, (start, end) in wanted[arm]
                for at in range(max(start - 1, 0), min(end, 11))
            }
            labels = labels_of(ledger.own(arm))
            assert {(s.text, at): gap for s in labels for at, gap in enumerate(s.gaps) if gap != UNKNOWN} == known
            assert len(labels) == len({text for text, _ in wanted[arm]})
            spent = Tallier(ledger).tally()["arms"][arm]
            lengths = [end - start for _, (start, end) in wanted[arm]]
            assert (spent["sentences"], spent["code_points"]) == (len(lengths), sum(lengths))
        assert len(asked) == len(set(asked)) == Tallier(ledger).tally()["spent"]["code_points"]


def right_answer(gold, row):
    whole = from_pipe(gold[row["text"]])
    start = row["stretch_start"]
    end = row["stretch_end"]
    before, after = ("" if (b"\1" + whole.gaps + b"\1")[at] == BREAK else "~" for at in (start, end))
    return row | {"segmented": before + to_pipe(part_of(whole, (start, end))) + after}


def is_right(label, gold):
    return all(gap in (UNKNOWN, right) for gap, right in zip(label.gaps, from_pipe(gold[label.text]).gaps, strict=True))


def overlaps(rows):
    places = [(row["text"], at) for row in rows for at in range(row["stretch_start"], row["stretch_end"])]
    return len(places) - len(set(places))


@pytest.fixture(scope="module")
def played(tmp_path_factory, corpus, gold):
    """Three rounds of stretches from a pool so small that rows come up again."""
    settings = {"strategy": "coverage", "partial": True, "team": ["a"], "checks": 2, "n": 6}
    team = tiny_team(tmp_path_factory.mktemp("stretches"), corpus, gold, pool=12, **settings)
    seed = {label.text: to_pipe(label) for label in corpus.train}
    team.issued = []
    for _ in range(3):
        rows = team.rows()
        team.issued += rows
        team.deliver([right_answer(gold | seed, row) for row in rows])
    return team


def exported(team, path):
    team.campaign.export(path, set="bought", overwrite=True)
    return read_labels([str(path)], ReadOptions())


def test_a_rows_stretches_never_overlap_and_merge_into_one_label(played, gold, tmp_path):
    bought = [row for row in played.issued if row["text"] in gold]
    labels = exported(played, tmp_path / "bought.jsonl")
    assert not overlaps(bought)
    assert len(labels) == len({row["text"] for row in bought}) < len(bought)
    assert all(is_right(label, gold) for label in labels)


def test_a_team_that_has_only_stretches_is_checked_on_them(plain, gold, tmp_path):
    lines = list(gold.values())
    posts = ["| |".join(lines[start : start + 12]) for start in range(0, 2400, 12)]
    posts = {post.replace("|", ""): post for post in posts}
    team = plain(pool=list(posts), team=["a", "b"], partial=True)
    for _ in range(2):
        team.deliver([right_answer(posts, row) for row in team.rows()])
    people = Store(str(team.location)).tally["people"]
    marked_rows, wrong_rows = zip(*(people[name]["checks"][:2] for name in "ab"), strict=True)
    assert (min(marked_rows) > 0, wrong_rows) == (True, (0, 0))


def test_checks_among_stretches_are_stretches_and_are_marked(played):
    checks = Store(str(played.location)).ledger().checks.values()
    assert any(entry.stretch for entry in checks)
    assert Store(str(played.location)).tally["people"]["a"]["checks"][:2] == [len(checks), 0]


def test_a_revision_of_a_whole_row_reaches_all_its_stretches(played, tmp_path):
    team = copied(played, tmp_path)
    text = max(exported(team, tmp_path / "old.jsonl"), key=lambda label: len(known_stretches(label))).text
    revised = Sentence(text, bytes(at % 2 for at in range(len(text) - 1)))
    team.campaign.revise(team.file([{"segmented": to_pipe(revised)}]))
    assert revised in exported(team, tmp_path / "new.jsonl")


@pytest.mark.parametrize("way", ["typed", "ok", "no id", "pipe"])
def test_a_relabelled_stretch_keeps_an_edge_that_was_said_to_cut_a_word(played, gold, tmp_path, way):
    team = copied(played, tmp_path)
    row = next(row for row in played.issued if row["text"] in gold and row["stretch_start"])
    stretch = (row["stretch_start"], row["stretch_end"])
    old = right_answer(gold, row)["segmented"].strip("~")
    team.deliver([row | {"segmented": f"~{old}"}])
    seed = (played.location.parent / "train.txt").read_text("utf-8").splitlines()[0]
    team.campaign.revise(team.file([{"segmented": slipped(seed)}]), guideline="v2")
    [again] = (
        request for request in team.rows(team.campaign.relabel(n=999)["batch"]) if request["id"] == f"r1-{row['id']}"
    )
    assert again["suggestion"] == old
    new = old if way == "ok" else slipped(old)
    paid = team.campaign.status()["delivered"]["code_points"]
    if way == "pipe":
        path = tmp_path / "out.txt"
        team.campaign.export(path, set="pending")
        path.write_text(path.read_text("utf-8").replace(f"?\t{again['id']}\t{old}", f"{again['id']}\t{new}"), "utf-8")
        team.campaign.ingest(path)
    else:
        team.deliver([again | {"segmented": "ok" if way == "ok" else new, "id": "" if way == "no id" else again["id"]}])
    ledger = Store(str(team.location)).ledger()
    entry = ledger.bought[row["id"]]
    assert (to_pipe(part_of(entry.label, stretch)), entry.label.gaps[stretch[0] - 1]) == (new, NO_BREAK)
    assert not ledger.is_outdated(entry)
    assert team.campaign.status()["delivered"]["code_points"] == paid + len(row["stretch"])


def test_revising_a_stretch_leaves_the_one_that_it_touches_under_the_old_guideline(tmp_path, corpus, gold):
    team = tiny_team(tmp_path, corpus, gold, pool=8, control=True, partial=True, n=4)
    for _ in range(2):
        team.deliver([right_answer(gold, row) if "stretch" in row else team.answered([row])[0] for row in team.rows()])
    bought = Store(str(team.location)).ledger().bought
    ends = {(entry.text, entry.extent[1]) for entry in bought.values()}
    key, entry = next(item for item in bought.items() if (item[1].text, item[1].extent[0]) in ends)
    row = {"id": key, "text": entry.text, "segmented": to_pipe(part_of(entry.label, entry.extent))}
    assert team.campaign.revise(team.file([row]), guideline="v2")["unchanged"] == 1


def test_revising_with_an_unchanged_export_changes_nothing(played, tmp_path):
    exported(played, tmp_path / "same.jsonl")
    result = played.campaign.revise(tmp_path / "same.jsonl", dry_run=True)
    assert (result["changed"], result["rejected"]) == (0, 0)


@pytest.mark.parametrize("name", ["b.csv", "b.doccano.jsonl", "b.html", "b.txt"])
def test_an_excluded_batch_of_stretches_is_not_bought_again(played, scorer, tmp_path, name):
    options = {"scorer": scorer, "strategy": "coverage", "partial": True, "n": 4, "compute": INLINE}
    pool = played.location.parent / "pool.parquet"
    first = rayal.select(pool, tmp_path / name, **options).table.to_pylist()
    second = rayal.select(pool, exclude=[tmp_path / name], **options).table.to_pylist()
    assert not overlaps(first + second)
    assert all(row["id"] == stretch_id(row["text"], (row["stretch_start"], row["stretch_end"])) for row in second)
