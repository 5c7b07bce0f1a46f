"""A mixture scores with several models as if they were one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import kernel
from rayal.models.kinds import for_scanning, stored_kind_named
from rayal.models.lexicon import WORD_LIST, Lexicon
from rayal.models.model import Arrays, Model, part, prefixed
from rayal.models.spec import Outline, Resources, StoredKind
from rayal.stats.margin import doubts
from rayal.text.packed import Packed


@runtime_checkable
class UsesLexicon(Model, Protocol):
    """A model that looks up known words, and can do so in another model's copy of them."""

    @property
    def lexicon(self) -> Lexicon: ...

    @property
    def word_list(self) -> Lexicon | None: ...

    def with_words(self, lexicon: Lexicon, word_list: Lexicon | None) -> Self: ...


@dataclass(frozen=True)
class Mixture:
    """At each gap, the probability of a break is the weighted mean of the members' probabilities."""

    kind: ClassVar[str] = "mixture"

    members: tuple[Model, ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, members: Iterable[Model], weights: Iterable[float]) -> Self:
        """Mix the models. Those that know the same words share one lexicon, so its large tables are built once."""
        lexicons: dict[bytes, Lexicon] = {}

        def common(lexicon: Lexicon) -> Lexicon:
            return lexicons.setdefault(lexicon.words.tobytes(), lexicon)

        shared = (
            member.with_words(common(member.lexicon), member.word_list and common(member.word_list))
            if isinstance(member, UsesLexicon)
            else member
            for member in members
        )
        return cls(tuple(shared), tuple(weights))

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        # Both chances are summed: one minus a sum near one would lose the doubt that selection looks for.
        chance_of_break, chance_of_none = np.zeros((2, len(texts.codes)))
        is_scored = np.ones(len(texts.codes), np.bool_)
        for member, weight in zip(self.members, self.weights, strict=True):
            logits = member.logits(texts)
            _add(logits, doubts(logits), weight, chance_of_break, chance_of_none)
            is_scored &= logits != -np.inf
        return np.where(is_scored, np.log(chance_of_break / chance_of_none), -np.inf).astype(np.float32)

    def arrays(self) -> Arrays:
        """A word list can be large, so one that the members share is stored once, outside their parts."""
        parts = [member.arrays() for member in self.members]
        lists = [arrays.get(WORD_LIST) for arrays in parts if "lexicon" in arrays]
        whole: Arrays = {}
        for index, arrays in enumerate(parts):
            if WORD_LIST in arrays and all(other is lists[0] for other in lists):
                whole[WORD_LIST] = arrays.pop(WORD_LIST)
            whole |= prefixed(str(index), arrays)
        return whole


class MixtureKind(StoredKind[Mixture]):
    """A mixture is stored, loaded and readied member by member, each by its own kind."""

    def outline(self, model: Mixture) -> Outline:
        members = [stored_kind_named(member.kind).outline(member) for member in model.members]
        return {"kind": model.kind, "members": members, "weights": list(model.weights)}

    def load(self, outline: Outline, arrays: Arrays) -> Mixture:
        shared = {name: array for name, array in arrays.items() if name == WORD_LIST}
        members = (
            stored_kind_named(member["kind"]).load(member, shared | part(str(index), arrays))
            for index, member in enumerate(outline["members"])
        )
        return Mixture.of(members, outline["weights"])

    def for_scanning(self, model: Mixture, device: str) -> tuple[Mixture, Resources]:
        members, needs = zip(*(for_scanning(member, device) for member in model.members), strict=True)
        most = {name: max(need.get(name, 0) for need in needs) for need in needs for name in need}
        return Mixture(members, model.weights), most


KIND = MixtureKind()


@kernel
def _add(
    logits: NDArray[np.float32],
    odds: NDArray[np.float64],
    weight: float,
    yes: NDArray[np.float64],
    no: NDArray[np.float64],
) -> None:
    """Add one member's weighted chances of a break, and of none, to the sums."""
    for at in range(len(logits)):
        likelier = weight / (1 + odds[at])
        yes[at] += likelier if logits[at] > 0 else likelier * odds[at]
        no[at] += likelier * odds[at] if logits[at] > 0 else likelier
