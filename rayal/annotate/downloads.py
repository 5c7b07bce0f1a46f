"""The files that the lead can download. Each is written by the function behind its command, or by the command."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from rayal.campaign import export
from rayal.campaign.intake import spool
from rayal.campaign.log.store import Store
from rayal.campaign.team.annotators import annotators
from rayal.errors import RayalError


def download(url: str, kind: str) -> tuple[str, bytes]:
    """Return the name and the content of one of `KINDS`, for the campaign as it is now."""
    store = Store.open(url)
    spool.take_in(store)
    with tempfile.TemporaryDirectory() as folder:
        path = KINDS[kind](store, Path(folder))
        return path.name, path.read_bytes()


def _labels(store: Store, folder: Path) -> Path:
    sets = folder / "labels"
    sets.mkdir()
    for name in ("training", "validation", "test"):
        export.export_labels(store, str(sets / f"{name}.jsonl"), name, None, len(store.history), None, False)
    return Path(shutil.make_archive(str(sets), "zip", sets))


def _model(store: Store, folder: Path) -> Path:
    path = folder / "model.safetensors"
    export.export_model(store, str(path), None, len(store.history), False)
    return path


def _wheel(store: Store, folder: Path) -> Path:
    return Path(_run("package", _model(store, folder), "--out", folder, "--name", "segmenter")["path"])


def _pay_sheet(store: Store, folder: Path) -> Path:
    path = folder / "pay.xlsx"
    annotators(store, str(path), None, False)
    return path


def _report(store: Store, folder: Path) -> Path:
    path = folder / "report.html"
    _run("report", store.url, "--out", path, "--inline")
    return path


def _run(*arguments: str | Path) -> dict[str, str]:
    """Run a command that compiles or trains in a process of its own, so that saving never waits for it."""
    command = [sys.executable, "-P", "-m", "rayal", *arguments, "--json"]
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    result: dict[str, str] = json.loads(ran.stdout or "{}")
    if ran.returncode:
        raise RayalError(result.get("error", f"`rayal {arguments[0]}` ended with status {ran.returncode}. Try again."))
    return result


KINDS: dict[str, Callable[[Store, Path], Path]] = {
    "labels": _labels,
    "model": _model,
    "wheel": _wheel,
    "pay": _pay_sheet,
    "report": _report,
}
