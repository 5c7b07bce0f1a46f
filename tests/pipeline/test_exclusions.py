import pytest

from rayal.pipeline.plan import Exclusions
from rayal.settings.selection import Selecting
from rayal.text.fingerprints import Fingerprints

EXACT, COPIES, NEAR_COPIES = (1, 0, 0), (1, 1, 0), (1, 1, 1)


@pytest.mark.parametrize(
    ("role", "guarded", "at_random", "turned_off"),
    [
        ("held_out", NEAR_COPIES, NEAR_COPIES, NEAR_COPIES),
        ("excluded", NEAR_COPIES, NEAR_COPIES, EXACT),
        ("labelled", COPIES, COPIES, EXACT),
        ("taken", NEAR_COPIES, EXACT, EXACT),
    ],
)
def test_what_each_kind_of_text_keeps_out(role, guarded, at_random, turned_off):
    def kept_out(**settings):
        texts = Fingerprints.of(["กินข้าว"]) if role == "labelled" else ["กินข้าว"]
        exclusions = Exclusions.of(Selecting(**settings), **{role: texts})
        return len(exclusions.known.ids), len(exclusions.known.keys), len(exclusions.avoided)

    assert kept_out() == guarded
    assert kept_out(strategy="random") == at_random
    assert kept_out(guards=False) == kept_out(near_duplicate_filter=False) == turned_off
