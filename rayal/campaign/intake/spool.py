"""Answers that a server has saved, and that no commit holds yet. A commit for each would make the log far too long.

A file is removed only after its commit. One that is taken in twice adds nothing, since every answer has its time.
"""

import json
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence

from rayal.campaign.labels.rows import DeliveryRow
from rayal.campaign.log.store import Store
from rayal.errors import InputError, bad_file
from rayal.storage import files, folders
from rayal.storage.blobs import sha256

VERSION = 1
_SERVED = "served/"
"""Starts the name of each delivery that came through the spool."""
_FOLDER = "spool"
_NAME = re.compile(r"\d+-[0-9a-f]+-(\d+)\.json")
"""A file is named by its time, a random part, and its number of answers."""


def put(store: Store, person: str | None, answers: Sequence[Mapping[str, object]]) -> str:
    """Store these rows durably, and give their file's name. A `person` of None is the lead."""
    name = f"{time.time_ns()}-{uuid.uuid4().hex[:12]}-{len(answers)}.json"
    content = {"version": VERSION, "person": person, "answers": answers}
    files.write(store.path(_FOLDER, name), json.dumps(content).encode())
    return name


def is_served(delivery: DeliveryRow) -> bool:
    """Whether the delivery came through the spool, and not as a file."""
    return delivery["name"].startswith(_SERVED)


def waiting(store: Store) -> list[str]:
    """Return the names of the spool's files, oldest first."""
    return sorted(filter(_NAME.fullmatch, folders.listing(store.path(_FOLDER))))


def has(store: Store, name: str) -> bool:
    return files.exists(store.path(_FOLDER, name))


def count(store: Store) -> int:
    """Return the number of answers that are waiting, from the files' names alone."""
    return sum(int(_NAME.sub(r"\1", name)) for name in waiting(store))


def take_in(store: Store) -> None:
    """Commit what is waiting, as one delivery for each person. Any number of processes may do this at once."""
    if not (names := waiting(store)):
        return
    # These are imported late because `status` counts the spool, and must start quickly.
    from rayal.campaign.intake.inbox import Incoming
    from rayal.campaign.intake.intake import Intake

    lines = defaultdict[str | None, list[str]](list)
    for name in names:
        if content := _read(store.path(_FOLDER, name)):
            person, answers = content
            lines[person] += answers
    contents: dict[Incoming, bytes] = {}
    for person, answers in lines.items():
        data = "".join(dict.fromkeys(answers)).encode()
        name = f"{_SERVED}{person or 'rulings'}-{sha256(data)[:8]}.jsonl"
        contents[Incoming(name, sender=person)] = data
    if contents:
        Intake(store).take_together(contents)
    if not store.is_rehearsal:
        for name in names:
            files.remove(store.path(_FOLDER, name))
    store.refresh()  # a rival may have committed some of them


def _read(url: str) -> tuple[str | None, list[str]] | None:
    """Return a file's person, and its answers as JSON lines. None means that a rival has just taken it in."""
    try:
        content = json.loads(files.read(url))
        if content["version"] > VERSION:
            raise bad_file(url, "a newer rayal saved these answers", "Upgrade rayal")
        return content["person"], [f"{json.dumps(answer)}\n" for answer in content["answers"]]
    except InputError:
        if files.exists(url):
            raise
        return None
    except (ValueError, KeyError, TypeError):
        remedy = "Move the file out of the campaign, and its rows will be shown to their annotator again"
        raise bad_file(url, "these saved answers are damaged", remedy) from None
