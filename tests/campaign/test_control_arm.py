from support import write_pool

from rayal.campaign.log.store import Store
from rayal.campaign.model.models import Models
from rayal.execution.runner import inline
from rayal.text.sentence import UNKNOWN


def test_the_control_arm_learns_only_the_gaps_that_it_drew(experiment, gold, tmp_path):
    """The arms draw from the same few rows, and then the lead labels each row that either drew."""
    lines = list(gold)
    long = {
        "".join(lines[at : at + 12]): "|".join(gold[line] for line in lines[at : at + 12]) for at in range(0, 144, 12)
    }
    pool = write_pool(tmp_path / "pool.parquet", list(long))
    team = experiment(pool=pool, model="perceptron", guards=False, partial=True, n=6)
    rows = team.rows()
    team.deliver([row | {"segmented": "ok"} for row in rows])
    team.campaign.revise(team.file([{"segmented": long[row["text"]]} for row in rows]))
    store = Store(str(team.location))
    store.refresh()
    ledger = store.ledger()

    def drawn(arm):
        return {(entry.text, at) for entry in ledger.drawn(arm) for at in range(entry.extent[0] - 1, entry.extent[1])}

    train = Models.now(store, store.settings(), inline()).trainer("passive").train
    learnt = {
        (label.text, at) for label in train if label.text in long for at, gap in enumerate(label.gaps) if gap != UNKNOWN
    }
    assert drawn("active") - drawn("passive")
    assert learnt
    assert learnt <= drawn("passive")
