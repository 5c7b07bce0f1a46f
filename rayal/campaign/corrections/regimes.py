"""Start both arms again from everything that either has bought."""

from collections.abc import Sequence
from typing import TypedDict

from rayal.campaign.intake.label_sets import label_rows
from rayal.campaign.log.events import RegimeStarted
from rayal.campaign.log.store import Store
from rayal.errors import bad_file
from rayal.formats.reader import ReadOptions
from rayal.text.fingerprints import Fingerprints, among
from rayal.text.folded_keys import folded_keys
from rayal.text.ids import sentence_id
from rayal.text.packed import Packed


class RegimeResult(TypedDict):
    """The regime that has begun, and the sets that it begins with."""

    regime: int
    seed_sentences: int
    test_sentences: int
    test_added: int


def start_regime(store: Store, test: Sequence[str], read_options: ReadOptions) -> RegimeResult:
    rows = label_rows(test, read_options) if test else []
    before = store.tally["given"]["test"]

    def decide() -> RegimeStarted | None:
        ledger = store.ledger()
        new = [row for row in rows if sentence_id(row["text"]) not in ledger.parts["test"]]
        # A sentence that is still out would be trained on when it comes back.
        used = Fingerprints.of(
            [e.text for part in ("seed", "validation", "bought") for e in ledger.parts[part].values()]
        )
        is_used = among(folded_keys(Packed.of([row["text"] for row in new])), used.keys)
        if leaked := [row for row, flag in zip(new, is_used, strict=True) if flag]:
            cause = f"this sentence, or a copy, is a training, validation or issued one ({len(leaked):,} in all)"
            raise bad_file(leaked[0]["file"], cause, "Remove them from the new test labels", leaked[0]["line"])
        if not new and not any(entry.regime == ledger.regime for entry in ledger.bought.values()):
            return None  # nothing to fold in, so running this twice does no harm
        return RegimeStarted(test_blob=store.blobs.put_json(new))

    store.commit(decide)
    ledger = store.ledger()
    tests = len(ledger.parts["test"])
    return RegimeResult(
        regime=ledger.regime, seed_sentences=len(ledger.common()), test_sentences=tests, test_added=tests - before
    )
