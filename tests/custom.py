"""These are custom models, as users would write them."""

import json
import os
from collections import defaultdict
from typing import ClassVar

import numpy as np


class PairCounts:
    def __init__(self, counts):
        self.counts = counts

    @classmethod
    def train(cls, sentences, weights, validation, seed, device):
        counts = defaultdict(lambda: [0.1, 0.1, 0])
        for sentence, weight in zip(sentences, weights, strict=True):
            for at, gap in enumerate(sentence.gaps):
                counts[sentence.text[at : at + 2]][gap] += weight
        return cls(counts)

    def logits(self, texts):
        seen = [[self.counts.get(text[at : at + 2], (1, 2)) for at in range(len(text) - 1)] for text in texts]
        return [[np.log(count[1] / count[0]) for count in counts] for counts in seen]

    def save(self):
        return json.dumps(self.counts).encode()

    @classmethod
    def load(cls, data, device):
        if "LOADS" in os.environ:
            with open(os.environ["LOADS"], "a") as log:
                print(os.getpid(), file=log)
        return cls(json.loads(data))


class Forgetful(PairCounts):
    def save(self):
        return b"{}"


class OffByOne(PairCounts):
    def logits(self, texts):
        return [np.zeros(len(text)) for text in texts]


class NeedsMore(PairCounts):
    resources: ClassVar = {"abacus": 2}


class OnGpu(PairCounts):
    resources: ClassVar = {"GPU": 1}

    @classmethod
    def load(cls, data, device):
        assert device == "cuda"
        return super().load(data, device)


class InATask(PairCounts):
    resources: ClassVar = {"CPU": 1}
