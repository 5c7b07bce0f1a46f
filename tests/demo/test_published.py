import functools
import hashlib
import http.server
import threading

import pytest
from support import cli

from rayal.demo import published
from rayal.errors import RayalError


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    folder = tmp_path / "mirror"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("RAYAL_DEMO_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield folder
        server.shutdown()


def test_the_real_demo_downloads_once_and_gives_credit(corpora, mirror):
    links = []
    for path, _ in published.PINNED.values():
        links.append(mirror / path)
        links[-1].parent.mkdir(parents=True, exist_ok=True)
        links[-1].symlink_to(next(corpora.glob(f"*/{links[-1].name}")))
    shown = cli("demo", "--real", "--inline")
    assert shown.status == 0
    assert "Sriwirote" in shown.err
    assert "wisesight" in shown.out
    for link in links:
        link.unlink()
    assert len(published.corpus().validation) == 362


def test_a_download_with_the_wrong_hash_is_not_kept(mirror, tmp_path):
    (mirror / "file").write_text("changed")
    with pytest.raises(RayalError, match="hash"):
        published.fetch("file", "0" * 64)
    assert not list(tmp_path.glob("cache/rayal/*"))


def test_a_damaged_copy_is_downloaded_again(mirror):
    (mirror / "file").write_text("pinned")
    pin = ("file", hashlib.sha256(b"pinned").hexdigest())
    published.fetch(*pin).write_text("damaged")
    assert published.fetch(*pin).read_text() == "pinned"


def test_a_failed_download_is_reported(mirror):
    cli("demo", "--real").refused("download failed", status=1)
