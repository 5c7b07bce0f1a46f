"""Joins the files in static/ into one page, and reads a page's data back."""

import base64
import hashlib
import json
import re
from importlib.resources import files
from string import Template

from rayal.formats.tools.page.items import PageData

_SCRIPTS = (
    "dom", "phrases", "notation", "answers", "row", "clock", "proposals", "hints", "store", "work", "owner", "link",
    "board", "panels", "curve", "overview", "home", "keys",
)  # fmt: skip
"""Each script comes after those that it imports. main.js follows them all."""
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./\w+\.js";\n', re.MULTILINE)
_DATA = re.compile(r'<script type="application/json" id="data">([^<]*)</script>')


def render(data: PageData | None) -> str:
    """Gives the offline page that holds `data` or, for None, the page that asks its server for the data."""
    script = "".join(_IMPORT.sub("", _static(f"{name}.js")) for name in (*_SCRIPTS, "main"))
    style = "".join(_static(f"{name}.css") for name in ("page", "board", "home"))
    policy = f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:"
    policy += "; base-uri 'none'; form-action 'none'" + ("" if data else "; connect-src 'self'")
    embedded = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_static("page.html")).substitute(policy=policy, style=style, script=script, data=embedded)


def data_of(page: str) -> PageData | None:
    """Gives the data that `render` put in a page, or None if the text is no such page or is cut short."""
    script = _DATA.search(page)
    try:
        return json.loads(script[1]) if script else None
    except (ValueError, RecursionError):
        return None


def _static(name: str) -> str:
    return (files("rayal.formats.tools.page") / "static" / name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
