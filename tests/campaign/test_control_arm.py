from support import write_pool

from rayal.campaign.log.store import Store
from rayal.campaign.model.models import Models
from rayal.execution.runner import inline
from rayal.text.sentence import UNKNOWN


def test_the_control_arm_learns_only_the_gaps_that_it_drew(team, gold, tmp_path):
    """The arms draw from the same few rows, and then the lead labels each row that either drew."""
    lines = list(gold)
    long = {
        "".join(lines[at : at + 12]): "|".join(gold[one] for one in lines[at : at + 12]) for at in range(0, 144, 12)
    }
    pool = write_pool(tmp_path / "pool.parquet", list(long))
    team = team(pool=pool, model="perceptron", guards=False, partial=True, n=6)
    rows = team.rows()
    team.deliver([row | {"segmented": "ok"} for row in rows])
    team.campaign.revise(team.file([{"segmented": long[row["text"]]} for row in rows]))
    store = Store(str(team.location))
    store.refresh()
    ledger = store.ledger()

    def drawn(arm):
        return {(one.text, at) for one in ledger.drawn(arm) for at in range(one.extent[0] - 1, one.extent[1])}

    train = Models.now(store, store.settings(), inline()).trainer("passive").train
    learnt = {(one.text, at) for one in train if one.text in long for at, gap in enumerate(one.gaps) if gap != UNKNOWN}
    assert drawn("active") - drawn("passive")
    assert learnt
    assert learnt <= drawn("passive")
