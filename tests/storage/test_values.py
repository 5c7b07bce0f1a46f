import pytest
from pydantic import BaseModel

from rayal.storage.values import cache_key, digest


class Settings(BaseModel):
    n: int = 3
    name: str = "ก"


@pytest.mark.parametrize(
    ("value", "released"),
    [
        ("กิน", "42b7e6b7a093f4e3459832b8e585d594e4fad20d50fab27b2fc6cb90495954a7"),
        ([], "cb92dd8102afa7783fd9e3d9dd3daf9b55d6eaf74672af6c8d4984123802d082"),
        ([["กินข้าว", "001000"], ["ab", "2"]], "f72f5508e18facdb8cfe434c13af935ec021477fcbf39d42ea686e42574dfc23"),
        ([Settings(), "ab"], "dfe95557b348b39c1848043bc20928907edef4350a9e55d6978e6fcc94593e89"),
        ((1, 2.5, None, True), "ee187360a53c1a24106e3cbbdcbbcf5f456fa31caf451cc3e410a84681caa245"),
    ],
)
def test_a_digest_is_what_release_0_1_0_stored(value, released):
    assert digest(value) == released


def test_different_inputs_have_different_keys():
    inputs = [1, 1.0, True, "1", [1], (1,), {1}, {1: 1}, range(4), range(0, 4, 2), Settings(), Settings(n=4)]
    assert len({cache_key(value) for value in inputs}) == len(inputs)


def test_a_default_has_the_same_key_when_it_is_spelled_out():
    assert cache_key(Settings(n=3)) == cache_key(Settings())
