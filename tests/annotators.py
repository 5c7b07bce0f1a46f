"""A campaign under test, and simulated people who answer its batches."""

import json
import re

from support import INLINE, write_jsonl

import rayal
from rayal.formats.label_files import read_records
from rayal.formats.reader import ReadOptions
from rayal.storage import files

QUICK = {"n": 20, "replicas": 1, "batch_format": "jsonl", "teach": False}
"""What a campaign under test changes of the defaults: only what costs time, or what a test could not read."""
EXPERIMENT = {"strategy": "margin", "control": True}
"""The paper's experiment, with its two arms."""
NO_LABELS = {"train": None, "validation": None, "test": None}


class Team:
    """A campaign, and simulated annotators who know the gold labels. A setting of None takes its default."""

    def __init__(self, location, data, gold, scratch, settings):
        inputs = {name: data / f"{name}.txt" for name in NO_LABELS} | {"pool": data / "pool.parquet"}
        self.made = rayal.Campaign.init(location, **QUICK | inputs | settings)
        self.campaign = rayal.Campaign(location)
        self.location = location
        self.gold = gold
        self.scratch = scratch
        self.files = 0

    def round(self):
        return self.campaign.round(compute=INLINE)

    def rows(self, batch=None):
        """The rows of a JSONL batch; by default, of the next round's."""
        if batch is None:
            result = self.round()
            assert result["status"] == "selected"
            batch = result["batch"]
        return [json.loads(line) for line in files.read(str(batch)).splitlines()]

    def answered(self, rows):
        return [row | {"segmented": self.gold[row["text"]]} for row in rows]

    def file(self, rows):
        self.files += 1
        return write_jsonl(self.scratch / f"delivery-{self.files}.jsonl", rows)

    def deliver(self, rows, **options):
        result = self.campaign.ingest(self.file(rows), **options)
        return {key: count for key, count in result.items() if type(count) is int and count}

    def play(self, rounds=1):
        """Select and answer whole rounds. Gives all their rows."""
        issued = []
        for _ in range(rounds):
            rows = self.rows()
            issued += rows
            self.deliver(self.answered(rows))
        return issued

    def labels(self, **options):
        """Exported labels, as pipe text by text."""
        out = self.scratch / "export.jsonl"
        self.campaign.export(out, **{"set": "bought", "overwrite": True} | options)
        [(_, records)] = read_records([str(out)], ReadOptions())
        return {record.text: "|".join(record.labels.tokens) for record in records}

    def set(self, **lines):
        """Edit campaign.toml. Each value is TOML."""
        url = files.join(str(self.location), "campaign.toml")
        text = files.read(url).decode()
        for key, value in lines.items():
            text, count = re.subn(rf"(?m)^{key} = .*$", f"{key} = {value}", text)
            assert count == 1
        files.write(url, text.encode())


def texts(rows):
    return {row["text"] for row in rows}
