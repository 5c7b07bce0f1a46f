"""Random lives of a campaign, played against a plain model of its ledger. LEDGER_LIVES sets how many."""

import copy
import json
import os
import random
import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace

import pytest
from annotators import EXPERIMENT
from support import INLINE, write_jsonl
from tiny import copied, tiny_team

from rayal.annotate.assignments import assignments_of
from rayal.campaign.corrections.relabel_batch import relabel
from rayal.campaign.corrections.retraction import retract
from rayal.campaign.corrections.revision import revise
from rayal.campaign.corrections.undo import undo
from rayal.campaign.intake import spool
from rayal.campaign.intake.intake import Intake
from rayal.campaign.labels.tally import Tallier
from rayal.campaign.log.events import Reassigned
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.cancellation import cancel, release
from rayal.campaign.rounds.round import run_round
from rayal.campaign.team.annotators import annotators
from rayal.campaign.team.index import LedgerIndex
from rayal.campaign.team.moves import Attendance, due_moves
from rayal.errors import InputError
from rayal.formats.reader import ReadOptions
from rayal.text.sentence import UNKNOWN, Sentence

TEAM = ["a", "b", "c"]


@dataclass
class Vote:
    id: str
    text: str
    voter: str
    gaps: bytes | None
    file: int
    batch: str | None
    """None until a batch has its id."""
    stamp: int | None = None


@dataclass
class Model:
    votes: list[Vote] = field(default_factory=list)
    issues: dict[str, list[str]] = field(default_factory=dict)
    """The batches that each id was in."""
    batches: dict[str, list[dict]] = field(default_factory=dict)
    under_v2: set[str] = field(default_factory=set)
    decisions: list[tuple] = field(default_factory=list)
    """("retracted", voter or file) and ("ruled", gaps by text, whether under v2)."""
    released: set[str] = field(default_factory=set)
    files: list[dict] = field(default_factory=list)
    price: int = 1
    prices: dict[str, int] = field(default_factory=dict)

    @property
    def is_v2(self):
        return any(decision[0] == "ruled" and decision[2] for decision in self.decisions)

    def is_retracted(self, vote):
        return ("retracted", vote.voter) in self.decisions or ("retracted", vote.file) in self.decisions

    def labels(self):
        labels = {text: self.label(text) for text in {vote.text for vote in self.votes} | self.ruled()}
        return {text: gaps for text, gaps in labels.items() if gaps}

    def pay(self, voter):
        work = {(v.id, v.batch) for v in self.votes if v.voter == voter and v.batch and not self.is_retracted(v)}
        return sum(self.prices[batch] for _, batch in work)

    def own(self, row, voter, batch):
        return [v for v in self.votes if (v.id, v.voter) == (row["id"], voter) and v.batch in (batch, None)]

    def ruled(self):
        return {text for decision in self.decisions if decision[0] == "ruled" for text in decision[1]}

    def label(self, text):
        votes = []
        for v in (v for v in self.votes if v.text == text and v.batch and not self.is_retracted(v)):
            votes = (
                [*votes, v] if v.gaps else [kept for kept in votes if (kept.voter, kept.batch) != (v.voter, v.batch)]
            )
        for is_v2 in (True, False) if self.is_v2 else (False,):
            ruled = (decision[1] for decision in self.decisions if decision[0] == "ruled" and decision[2] == is_v2)
            if rulings := [gaps[text] for gaps in ruled if text in gaps]:
                return rulings[-1]
            current = [v for v in votes if (v.batch in self.under_v2 and self.is_v2) == is_v2]
            if latest := {v.voter: v.gaps for v in current if is_v2 or not v.batch.startswith("relabel")}:
                leads = (2 * sum(gap) - len(gap) for gap in zip(*latest.values(), strict=True))
                return bytes(UNKNOWN if lead == 0 else lead > 0 for lead in leads)
        return None


class Life:
    """Each step acts on the campaign and on the model. One store lives throughout, as in a long program."""

    def __init__(self, team, seed):
        self.team = team
        self.random = random.Random(seed)
        self.model = Model()
        self.clock = 0
        self.store = Store(str(team.location))
        self.backup = None
        self.inbox = team.location / "inbox"
        self.inbox.mkdir(exist_ok=True)
        self.issued("round-0001", team.location / "batches/round-0001.jsonl")

    def issued(self, name, url):
        model = self.model
        rows = self.team.rows(url) if url else []
        for row in rows:
            answered = {(v.voter, v.batch): v for v in model.votes if v.id == row["id"] and not model.is_retracted(v)}
            assert not any(vote.gaps for vote in answered.values()), "bought twice"
            assert not name.startswith("round") or row["id"] not in model.issues or row["id"] in model.released
            if name.startswith("relabel"):
                earlier = [v for v in model.votes if v.text == row["text"] and v.batch and v.id.startswith("r")]
                assert all(map(model.is_retracted, earlier)), "relabelled twice"
            model.released.discard(row["id"])
        model.batches[name], model.prices[name] = rows, model.price
        if model.is_v2:
            model.under_v2.add(name)
        for identity, entry in self.store.ledger().all_issued():
            if any(issue.batch == name for issue in entry.issues):
                model.issues.setdefault(identity, []).append(name)
                for vote in model.votes:
                    vote.batch = vote.batch or (name if vote.id == identity and not model.is_retracted(vote) else None)

    def round(self):
        before = len(self.store.rounds)
        result = run_round(self.store, INLINE)
        for number in range(before + 1, result["round"] + 1):
            self.issued(f"round-{number:04}", result["batch"] if number == result["round"] else None)

    def some_gaps(self, text):
        """They break around spaces, as the seed does."""
        return bytes(not at or " " in text[at : at + 2] or self.random.random() < 0.3 for at in range(len(text) - 1))

    def deliver(self):
        """The first row is always news. The others may be skips, or repeat what anyone has said."""
        model = self.model
        chance = self.random
        batch = chance.choice([name for name, rows in model.batches.items() if rows])
        answers = []
        voter = chance.choice(TEAM)
        is_served = chance.random() < 0.3
        rows = model.batches[batch]
        for row in chance.sample(rows, chance.randint(1, len(rows))):
            if batch in model.issues[row["id"]] and (
                is_served or not any(v.stamp for v in model.own(row, voter, batch))
            ):
                earlier_gaps = [v.gaps for v in model.votes if v.id == row["id"]] + [None]
                answers.append(
                    (
                        row,
                        chance.choice(earlier_gaps)
                        if answers and chance.random() < 0.6
                        else self.some_gaps(row["text"]),
                    )
                )
        if answers:
            self.take({"batch": batch, "voter": voter, "answers": answers, "is_served": is_served})

    def take(self, file):
        """A served answer comes from a device whose clock says anything."""
        model = self.model
        voter = file["voter"]
        self.clock = self.clock + 1
        stamp = self.random.randint(1, 10**12) if file["is_served"] else None
        rows = []
        for row, gaps in file["answers"]:
            rows.append(
                row | {"segmented": pipes(row["text"], gaps), "annotator": self.random.choice([voter, voter.upper()])}
            )
            if stamp:
                rows[-1] |= {
                    "answered_at": stamp,
                    "replaces": [v.stamp or 1 for v in model.own(row, voter, file["batch"])],
                }
        if stamp:
            spool.put(self.store, voter, rows)
            spool.take_in(self.store)
            number = len(self.store.deliveries())
        else:
            path = write_jsonl(self.inbox / f"{self.clock}.jsonl", rows)
            self.ingest()
            number = 1 + [row["name"] for row in self.store.deliveries()].index(str(path))
        model.files.append(file | {"number": number})
        for row, gaps in file["answers"]:
            batch = file["batch"] if row["id"] in model.issues else None
            earlier = model.own(row, voter, batch)
            standing = [v.gaps for v in earlier if not model.is_retracted(v)][-1:]
            if stamp or standing == [gaps] or all(v.gaps != gaps for v in earlier):
                model.votes.append(Vote(row["id"], row["text"], voter, gaps, number, batch, stamp))

    def reprice(self):
        self.model.price = self.random.randint(1, 9)
        self.team.set(price_per_sentence=self.model.price)

    def move(self):
        attendance = Attendance(idle=[self.random.choice(TEAM)], present=set(), last_seen={})
        if moves := due_moves(LedgerIndex(self.store).updated(self.store), self.store.settings(), attendance):
            self.store.commit(lambda: Reassigned(moves_blob=self.store.blobs.put_json(moves), moved=len(moves)))

    def ingest(self):
        intake = Intake(self.store)
        intake.take_inbox()
        assert (intake.errors, intake.summary()["rejected"]) == ([], 0)

    def tidy(self):
        if not (paths := sorted(self.inbox.rglob("*.jsonl"))):
            return
        path = self.random.choice(paths)
        self.clock = self.clock + 1
        lines = path.read_bytes().splitlines()
        if self.random.random() < 0.5:
            lines = [line + b"\r" for line in self.random.sample(lines, len(lines))]
        if self.random.random() < 0.7:
            path.unlink()
        folder = self.random.choice([path.parent, self.inbox, self.inbox / "2026", self.inbox / "old/2026"])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / self.random.choice([path.name, f"{self.clock}.jsonl"])).write_bytes(b"\n".join(lines) + b"\n")
        if self.random.random() < 0.5:
            self.ingest()

    def restore(self):
        """Make a backup, or go back to it. The files that came since are then put in the inbox again."""
        place = self.team.scratch / "backup"
        if not self.backup:
            self.backup = copy.deepcopy(self.model)
            shutil.copytree(self.team.location, place)
            return
        since = self.model.files[len(self.backup.files) :]
        self.model = self.backup
        self.backup = None
        shutil.rmtree(self.team.location)
        self.store = Store(str(place.rename(self.team.location)))
        for file in since:
            known = [self.model.issues.get(row["id"]) for row, _ in file["answers"]]
            earlier = (vote for row, _ in file["answers"] for vote in self.model.own(row, file["voter"], file["batch"]))
            would_be_held = not file["is_served"] and any(vote.stamp for vote in earlier)
            if all(batches in (None, [file["batch"]]) for batches in known) and not would_be_held:
                self.take(file)

    def cancel(self):
        cancel(self.store, None)

    def release(self):
        release(self.store, None, self.random.random() < 0.5)
        self.model.released |= {key for key in self.model.issues if key in self.store.ledger().bought} - {
            vote.id for vote in self.model.votes if vote.gaps and not self.model.is_retracted(vote)
        }

    def retract(self):
        choices = sorted({vote.voter for vote in self.model.votes} - {""}) + [f["number"] for f in self.model.files]
        if choices and ("retracted", what := self.random.choice(choices)) not in self.model.decisions:
            result = retract(self.store, *((what.upper(), None) if isinstance(what, str) else (None, what)), False)
            self.model.decisions.append(("retracted", what))
            self.issued(f"redo-{result['retraction']:04}", result["batch"])

    def revise(self):
        if known := sorted({entry.text for entry in self.store.ledger().bought.values()} & self.model.labels().keys()):
            labels = {text: self.some_gaps(text) for text in self.random.sample(known, min(len(known), 2))}
            path = self.team.file([{"segmented": pipes(text, gaps)} for text, gaps in labels.items()])
            guideline = self.random.choice([None, "v2"])
            revise(self.store, [str(path)], guideline, ReadOptions(), False)
            self.model.decisions.append(("ruled", labels, bool(guideline) or self.model.is_v2))

    def relabel(self):
        with suppress(InputError):  # there may be no new guideline, or no change to learn from
            if batch := relabel(self.store, 15, False)["batch"]:
                name = os.path.basename(batch).removesuffix(".jsonl")
                self.issued(name, batch)

    def undo(self):
        if self.model.decisions:
            undo(self.store, None)
            self.model.decisions.pop()
            for identity, batches in self.model.issues.items():  # an offer that nobody has answered is withdrawn
                batches[:] = [issue.batch for issue in self.store.ledger().issued(identity).issues]

    def check(self):
        live = self.store.ledger()
        fresh = self.store.ledger_at(len(self.store.history))
        labels = {
            entry.text: entry.label.gaps
            for part, entries in live.parts.items()
            for entry in entries.values()
            if entry.label and (part == "bought" or entry.winner.delivery)
        }
        assert labels == self.model.labels()
        people = annotators(self.store, None, None, False)["annotators"]
        assert [people[name]["pay"] for name in TEAM] == list(map(self.model.pay, TEAM))
        assert self.store.tally["money"]["kept"] == sum(map(self.model.pay, TEAM))
        assert json.dumps(live.deliveries) == json.dumps(fresh.deliveries)
        assert replace(live, deliveries=[]) == replace(fresh, deliveries=[])
        self.index = (getattr(self, "index", None) or LedgerIndex(self.store)).updated(self.store)
        other = Store(self.store.url)
        assert shown_by(self.index, self.store) == shown_by(LedgerIndex(other).updated(other), other)
        assert self.store.tally == json.loads(json.dumps(Tallier(fresh).tally()))


def shown_by(index, store):
    """Which late answers are taken is left out, since an older index remembers more rows."""
    shown = [
        (assignment.items, assignment.share, assignment.prices)
        for assignment in assignments_of(index, store.settings()).values()
    ]
    return shown, +index.answered, index.awaited


def pipes(text, gaps):
    return "skip" if gaps is None else "|".join(Sentence(text, gaps).tokens)


STEPS = {"deliver": 8, "tidy": 5, "round": 2, "restore": 2, "retract": 2, "revise": 2, "relabel": 2, "undo": 3}
STEPS |= {"cancel": 1, "release": 1, "reprice": 2, "move": 2}


@pytest.fixture(scope="module", params=[{"n": 6}, EXPERIMENT | {"n": 3}], ids=["defaults", "two arms"])
def started(request, corpus, gold, tmp_path_factory):
    paid = {"team": TEAM, "overlap": 0, "checks": 0, "price_per_sentence": 1, "hold_hours": 1e-9}
    team = tiny_team(tmp_path_factory.mktemp("tiny"), corpus, gold, pool=60, min_returned=0, **paid | request.param)
    team.round()
    return team


@pytest.mark.parametrize("seed", range(int(os.environ.get("LEDGER_LIVES", "6"))))
def test_the_ledger_agrees_with_a_plain_model(started, seed, tmp_path):
    life = Life(copied(started, tmp_path), seed)
    for step in life.random.choices(list(STEPS), list(STEPS.values()), k=60):
        print(step)
        getattr(life, step)()
        life.check()
