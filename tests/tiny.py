"""A campaign so small that a round takes a moment, and which tests copy in place of making their own."""

import copy
import shutil

from annotators import Team
from support import write_pool

import rayal


def tiny_team(folder, corpus, gold, pool=400, **settings):
    """Every sentence of its pool has at least four words and no space, so that it has many wrong answers."""
    for name, sentences in (("train", corpus.train), ("validation", corpus.validation), ("test", corpus.test)):
        (folder / f"{name}.txt").write_text("".join("|".join(label.tokens) + "\n" for label in sentences[:30]), "utf-8")
    texts = [text for text, pipes in gold.items() if pipes.count("|") > 3 and " " not in text and len(text) > 20]
    write_pool(folder / "pool.parquet", texts[:pool])
    return Team(folder / "campaign", folder, gold, folder, {"model": "perceptron", "n": 10} | settings)


def copied(team, folder):
    """The same team, at work on a copy of its campaign."""
    other = copy.copy(team)
    other.location = shutil.copytree(team.location, folder / "campaign")
    other.scratch = folder
    other.campaign = rayal.Campaign(other.location)
    return other


def slipped(pipes, nth=0):
    """A wrong answer, which leaves out one break."""
    words = pipes.split("|")
    return "|".join([*words[:nth], words[nth] + words[nth + 1], *words[nth + 2 :]])
