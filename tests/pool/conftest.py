import pyarrow.parquet as pq
import pytest
from support import cli


@pytest.fixture
def build(tmp_path):
    """Saves files, and builds a pool from the first part of the first one's path."""

    def run(contents, *flags):
        for name, data in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        outcome = cli("pool", "build", tmp_path / next(iter(contents)).split("/")[0], "--out", tmp_path / "out", *flags)
        outcome.rows = {"text": outcome.err} if outcome.status else pq.read_table(tmp_path / "out").to_pydict()
        return outcome

    return run
