import csv
import random

import pytest

from rayal.campaign.intake.space_habit import Spacing, with_joins_in_doubt
from rayal.formats.tables import delimited
from rayal.formats.text.pipe import from_pipe, to_typed
from rayal.text.sentence import Sentence

PLAIN = from_pipe("ฝน|ตก| |แมว|นอน")
NAMED = from_pipe("บ้าน โป่ง|ฝน|ตก")
STRICT = Spacing.of([PLAIN] * 100)
WITH_NAMES = Spacing.of([PLAIN] * 93 + [NAMED] * 7)


@pytest.mark.parametrize("rows", [1, 30])
@pytest.mark.parametrize("typed", ["ฝน|ตก แมว|นอน", "ฝน|ตก| แมว|นอน", "ฝน|ตก |แมว|นอน"])
def test_pipes_left_out_around_spaces_are_noticed(typed, rows):
    assert STRICT.are_broken_by([from_pipe(typed)] * rows)


def test_names_with_spaces_are_no_habit_beside_a_small_sample_that_has_none():
    assert not Spacing.of([PLAIN] * 25).are_broken_by([PLAIN] * 30 + [NAMED] * 12)


def test_where_names_hold_spaces_the_gaps_are_held():
    lax = from_pipe("ฝน|ตก แมว|นอน")
    assert WITH_NAMES.are_broken_by([lax])
    assert to_typed(with_joins_in_doubt(lax)) == "ฝน|ตก? ?แมว|นอน"


@pytest.mark.parametrize("slips", [0, 0.05])
def test_careful_people_and_random_slips_are_no_habit(slips):
    chance = random.Random(0)
    for _ in range(50):
        right = chance.choices([PLAIN, NAMED], [93, 7], k=40)
        typed = [Sentence(s.text, bytes(gap ^ (chance.random() < slips) for gap in s.gaps)) for s in right]
        assert not WITH_NAMES.are_broken_by(typed)


def test_a_delivery_as_people_type_it(team):
    team = team()
    rows = team.answered(team.rows())
    lax = [row | {"segmented": row["segmented"].replace("| |", " ")} for row in rows[4:]]
    unsure = [row["segmented"].replace("|", "?", 1) for row in rows[:2]]
    typed = [{"id": rows[0]["id"], "segmented": unsure[0]}, {"segmented": unsure[1]}]
    typed += [{"id": rows[2]["id"], "segmented": "ข้าม - spam"}, {"id": rows[3]["id"], "note": "what is this?"}]
    assert team.deliver(typed) == {"accepted": 2, "skipped": 1, "rejected": 1}
    assert team.deliver(lax) == {"accepted": len(lax)}
    spaced = sum(" " in row["text"] for row in lax)
    assert spaced
    assert team.campaign.disputes(team.scratch / "disputes.csv")["disputes"] == 2 + spaced


@pytest.mark.parametrize("column", ["answer", "segmented"])
@pytest.mark.parametrize("is_old", [False, True])
def test_a_rejects_file_counts_once_it_is_mended(team, column, is_old):
    team = team()
    rows = sorted(team.rows(), key=lambda row: -len(row["text"]))
    right = team.answered(rows[:6])
    bad = [
        rows[0] | {"segmented": rows[0]["text"]},
        rows[1] | {"suggestion": "|".join(rows[1]["text"])},
        rows[2] | {"text": right[2]["segmented"]},
        right[3] | {"segmented": right[3]["segmented"] + "ฮ"},
        {"segmented": right[4]["segmented"] + "ฮ"},
        rows[5] | {"tokens": [right[5]["segmented"]]},
    ]
    [path] = team.campaign.ingest(team.file(bad), annotator="a")["rejects"]
    with open(path, encoding="utf-8-sig") as stream:
        rejects = list(csv.DictReader(stream))
    if is_old:
        rejects = [{name: row[name] for name in list(row)[:7]} for row in rejects]

    def send(name, table):
        (team.scratch / name).write_bytes(delimited.write(table))
        return team.campaign.ingest(team.scratch / name)["accepted"]

    assert (len(rejects), send("unmended.csv", rejects)) == (6, 0)
    mended = [row | {column: answer["segmented"]} for row, answer in zip(rejects, right, strict=True)]
    for place in (1, 2) * is_old:  # with no fingerprint, these could be the suggestion
        mended[place]["segmented"] = right[place]["segmented"]
    assert send("unmended.csv", mended) == 6
    assert team.labels() == {row["text"]: row["segmented"] for row in right}
    assert team.campaign.status()["rejected"] == 0
    assert team.deliver(right, annotator="a") == {"unchanged": 6}


def test_pipes_left_out_half_the_time_are_noticed_in_a_first_batch():
    assert Spacing.of([]).are_broken_by([PLAIN, from_pipe("ฝน|ตก แมว|นอน")] * 20)
