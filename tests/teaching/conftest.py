import pytest
from support import write_pool

from rayal.formats.text import pipe


@pytest.fixture(scope="session")
def small(corpus, tmp_path_factory):
    """A folder with a few labels, and a pool that also holds the validation and test text."""
    folder = tmp_path_factory.mktemp("small")
    parts = {"train": corpus.train[:50], "validation": corpus.validation[:100], "test": corpus.test[:30]}
    for name, sentences in parts.items():
        (folder / f"{name}.txt").write_bytes(pipe.write(sentences))
    lines = [*(sentence for _, sentence in corpus.pool[:300]), *parts["validation"], *parts["test"]]
    write_pool(folder / "pool.parquet", [sentence.text for sentence in lines])
    return folder
