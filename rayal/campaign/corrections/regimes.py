"""Start both arms again from everything that either has bought."""

from collections.abc import Sequence
from itertools import compress
from typing import TypedDict

from rayal.campaign.intake.label_sets import label_rows
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import SetRow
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
    """Start a new regime, and add the labels of these files to the test set."""
    rows = label_rows(test, read_options) if test else []
    tests_before = store.tally["given"]["test"]

    def decide() -> RegimeStarted | None:
        ledger = store.ledger()
        new = [row for row in rows if sentence_id(row["text"]) not in ledger.parts["test"]]
        _check_unused(new, ledger)
        has_bought_since = any(entry.regime == ledger.regime for entry in ledger.bought.values())
        if not new and not has_bought_since:
            return None  # so running this twice does no harm
        return RegimeStarted(test_blob=store.blobs.put_json(new))

    store.commit(decide)
    ledger = store.ledger()
    tests = len(ledger.parts["test"])
    return RegimeResult(
        regime=ledger.regime, seed_sentences=len(ledger.common()), test_sentences=tests, test_added=tests - tests_before
    )


def _check_unused(rows: Sequence[SetRow], ledger: Ledger) -> None:
    """Refuse test sentences that the campaign uses otherwise. One that is still out would be trained on later."""
    used = [entry.text for part in ("seed", "validation", "bought") for entry in ledger.parts[part].values()]
    keys = folded_keys(Packed.of([row["text"] for row in rows]))
    if leaked := list(compress(rows, among(keys, Fingerprints.of(used).keys))):
        cause = f"this sentence, or a copy, is a training, validation or issued one ({len(leaked):,} in all)"
        raise bad_file(leaked[0]["file"], cause, "Remove them from the new test labels", leaked[0]["line"])
