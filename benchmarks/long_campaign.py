"""`status` and a waiting `round` on a campaign of 200 rounds and 300,000 labels, beside a new one.

The first round is real. The rest repeat its commits with other sentences, which saves 400 trainings.
"""

import tempfile
from pathlib import Path

from measure import run

import rayal
from rayal.campaign.answers.intake import Intake
from rayal.campaign.labels.rows import gaps_to_text
from rayal.campaign.log.events import Published, Selected
from rayal.campaign.log.store import Store
from rayal.demo import corpus, synthetic
from rayal.formats import pipe

ROUNDS, SIZE = 200, 1500


def timings(folder: Path) -> list[float]:
    commands = (["status", folder], ["round", folder])
    return [min(run("-m", "rayal", *words, "--json").seconds for _ in range(5)) for words in commands]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, folder = Path(scratch), Path(scratch) / "campaign"
        made = synthetic.corpus(pool_size=ROUNDS * SIZE)
        corpus.write(made, data)
        sets = {name: data / f"{name}.txt" for name in ("train", "validation", "test")}
        experiment = {"control": True, "strategy": "margin", "batch_format": "jsonl", "teach": False}
        rayal.Campaign.init(folder, pool=data / "pool.parquet", **sets, n=5, replicas=1, budget=10**6, **experiment)
        rayal.Campaign(folder).round(compute=rayal.Compute(inline=True))
        new = timings(folder)

        store = Store(str(folder))
        first = store.rounds[0]
        for number in range(2, ROUNDS + 2):
            labels = [sentence for _, sentence in made.pool[(number - 2) * SIZE :][:SIZE]]
            rows = [
                {"text": s.text, "domain": None, "arms": ["active"], "issued": True, "suggestion": gaps_to_text(s.gaps)}
                for s in labels
            ]
            changes = {"round": number, "sentences_blob": store.blobs.put_json(rows), "issued": SIZE}
            for event in (Selected(**dict(first) | changes), Published(batch=f"round-{number:04}")):
                store.commit(lambda event=event: event)
            (folder / f"inbox/{number}.txt").write_bytes(pipe.write(labels[: -1 if number > ROUNDS else None]))
            Intake(store).take_inbox()
        print(f"{len(store.rounds)} rounds, {store.tally['labelled']:,} labels")
        for name, before, after in zip(("status", "round (waiting)"), new, timings(folder), strict=True):
            print(f"{name}: {after:.2f} s, {after / before:.1f} times a new campaign's {before:.2f} s")


if __name__ == "__main__":
    main()
