"""What a campaign of 30 people costs at ten times its age: `status`, a waiting `round`, and the server's commit.

The first round is real. The rest repeat its commits with other sentences, which saves a hundred trainings. Each round
has 500 rows and six commits.
"""

import tempfile
import time
from pathlib import Path

from measure import run

import rayal
from rayal.annotate.committer import Committer
from rayal.annotate.rounds import Rounds
from rayal.annotate.server import Server
from rayal.campaign.intake import spool
from rayal.campaign.labels.rows import gaps_to_text, issue_id
from rayal.campaign.log.events import Published, Selected
from rayal.campaign.log.store import Store
from rayal.demo import corpus, synthetic
from rayal.formats.text.pipe import to_pipe
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence

AGES = (10, 100)
SIZE = 500
TEAM = [f"annotator-{number}" for number in range(30)]


def issue(store: Store, labels: list[Sentence]) -> list[tuple[str, Sentence]]:
    dealt = [(TEAM[at % len(TEAM)], label) for at, label in enumerate(labels)]
    number = len(store.rounds) + 1
    same = {"domain": None, "arms": ["active"], "issued": True}
    rows = [same | {"text": s.text, "suggestion": gaps_to_text(s.gaps), "annotators": [name]} for name, s in dealt]
    changes = {"round": number, "sentences_blob": store.blobs.put_json(rows), "sets_blob": None, "checks_blob": None}
    for event in (Selected(**dict(store.rounds[0]) | changes), Published(batch=f"round-{number:04}")):
        store.commit(lambda event=event: event)
    return dealt


def answer(store: Store, dealt: list[tuple[str, Sentence]]) -> None:
    for name, label in dealt:
        row = {"id": sentence_id(label.text), "text": label.text, "segmented": to_pipe(label), "seconds": 9}
        row |= {"answered_at": time.time_ns() // 10**6, "issue": issue_id(store.rounds[-1].name, name)}
        spool.put(store, name, [row])


def measured(store: Store, dealt: list[tuple[str, Sentence]]) -> dict[str, float]:
    seconds = {
        command: min(run("-m", "rayal", command, store.url, "--json").seconds for _ in range(5))
        for command in ("status", "round")
    }
    committer = Committer(store, Server(store), Rounds(store, None))
    commits = []
    for first in range(0, 150, 30):
        answer(store, dealt[first : first + 30])
        started = time.process_time()
        spool.take_in(store)
        committer.turn()
        commits.append(time.process_time() - started)
    return seconds | {"a commit of 30 answers, in CPU time": sorted(commits)[2]}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        toy = synthetic.corpus(pool_size=(AGES[-1] + 1) * SIZE)
        corpus.write(toy, data)
        sets = {name: data / f"{name}.txt" for name in ("train", "validation", "test")}
        rayal.Campaign.init(data / "campaign", pool=data / "pool.parquet", **sets, team=TEAM, teach=False)
        campaign = rayal.Campaign(data / "campaign")
        campaign.round(compute=rayal.Compute(inline=True))
        campaign.cancel()
        store = Store(str(data / "campaign"))
        timings = []
        fresh = [label for _, label in toy.pool if not store.ledger().entries(sentence_id(label.text))]
        for age in range(1, AGES[-1] + 1):
            dealt = issue(store, fresh[(age - 1) * SIZE : age * SIZE])
            if age in AGES:
                timings.append(measured(store, dealt))
                print(f"{len(store.history)} commits, {store.tally['labelled']:,} labels")
                dealt = dealt[150:]
            for part in range(4):
                answer(store, dealt[part::4])
                spool.take_in(store)
        young, old = timings
        for name in young:
            print(f"{name}: {young[name]:.3f} s, and then {old[name]:.3f} s, or {old[name] / young[name]:.1f} times")


if __name__ == "__main__":
    main()
