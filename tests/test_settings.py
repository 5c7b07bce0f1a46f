"""A setting is declared once, and reaches the API, the commands and campaign.toml."""

import inspect
import json
import subprocess
import sys
import tomllib

import pytest
from support import INLINE, ROOT, cli

import rayal
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.settings_file import from_toml, to_toml
from rayal.errors import InputError
from rayal.formats import FORMATS
from rayal.selection.strategies import STRATEGIES

PROGRAM = """
import inspect, json, sys, types
import rayal

module = sys.modules["rayal.settings.training"] = types.ModuleType("rayal.settings.training")
exec(sys.stdin.read(), vars(module))
from support import INLINE, cli

data = sys.argv[1]
labels = [word for name in ("train", "validation", "test") for word in (f"--{name}", f"{data}/{name}.txt")]
pool, small = f"{data}/pool.parquet", ["--strategy", "random", "-n", 2, "--plateau", 5]
cli("init", "campaign", "--pool", pool, *labels, *small)
print(json.dumps({
    "default": inspect.signature(rayal.train).parameters["plateau"].default,
    "api": rayal.select(pool, strategy="random", n=2, plateau=5, compute=INLINE).manifest["settings"],
    "command": cli("select", "--pool", pool, *small, "--out", "batch.jsonl", "--inline", "--json").json["settings"],
    "help": cli("train", "--help").out,
    "refusal": cli("train", *labels[:4], "--out", "model", "--plateau", 0, "--inline").err,
    "file": open("campaign/campaign.toml", encoding="utf-8").read(),
}))
"""


@pytest.fixture(scope="module")
def with_one_more_line(data, tmp_path_factory):
    """What a user sees of a rayal whose settings.py declares one more setting, `plateau`."""
    line = '    plateau: int = setting(3, "Epochs without a gain.", ge=1, init=True)\n'
    source = (
        (ROOT / "rayal/settings/training.py")
        .read_text("utf-8")
        .replace("    replicas: int", line + "    replicas: int")
    )
    program = f"import sys; sys.path[:0] = {[str(ROOT), str(ROOT / 'tests')]}{PROGRAM}"
    folder = tmp_path_factory.mktemp("setting")
    done = subprocess.run([sys.executable, "-c", program, data], input=source.encode(), cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_a_new_setting_is_an_argument(with_one_more_line):
    assert (with_one_more_line["default"], with_one_more_line["api"]["plateau"]) == (3, 5)


def test_a_new_setting_is_a_flag(with_one_more_line):
    assert with_one_more_line["command"]["plateau"] == 5
    assert "Epochs without a gain." in with_one_more_line["help"]
    assert "--plateau cannot be 0" in with_one_more_line["refusal"]


def test_a_new_setting_is_a_key_of_the_campaigns_file(with_one_more_line):
    assert "\n# Epochs without a gain.\nplateau = 5\n" in with_one_more_line["file"]


@pytest.mark.parametrize(
    ("function", "keyword"), [(rayal.select, "stratgy"), (rayal.select, "settings"), (rayal.train, "compare_replicas")]
)
def test_an_unknown_keyword_is_a_type_error(function, keyword):
    assert keyword not in inspect.signature(function).parameters
    with pytest.raises(TypeError, match=keyword):
        function("a", "b", **{keyword: True})


def test_a_change_replaces_what_was_recorded():
    assert CampaignSettings.recorded({"pool": "p", "n": 5}, n=7).n == 7


def test_a_record_is_read_after_its_strategy_has_gone():
    assert CampaignSettings.recorded({"pool": "p", "strategy": "gone"}).strategy == "gone"


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(STRATEGIES, "lottery", STRATEGIES["random"])
    monkeypatch.setitem(FORMATS.places, "lines", FORMATS.places["jsonl"])


def test_the_api_takes_names_registered_at_run_time(registered, data, tmp_path):
    options = {"strategy": "lottery", "batch_format": "lines", "n": 2, "compute": INLINE}
    assert rayal.select(data / "pool.parquet", tmp_path / "batch", **options).manifest["selected"] == 2


def test_a_commands_help_lists_names_registered_at_run_time(registered):
    shown = " ".join(cli("init", "--help").out.split())
    assert "random or lottery." in shown
    assert "html or lines." in shown
    assert "html, lines." in shown


def test_the_campaigns_file_takes_names_registered_at_run_time(registered):
    read = from_toml(b'pool = "p"\nstrategy = "lottery"\nbatch_format = "lines"', "campaign.toml")
    assert (read.strategy, read.batch_format) == ("lottery", "lines")


@pytest.mark.parametrize("line", ['strategy = "lottery"', 'batch_format = "conllu"'])
def test_the_campaigns_file_refuses_other_names(line):
    with pytest.raises(rayal.InputError, match=r"line 2.*it should be '.*', '.*' or '"):
        from_toml(f'pool = "p"\n{line}'.encode(), "campaign.toml")


AWKWARD = CampaignSettings(pool='a\\b"\n\x1b\x7fไทย', mix={"m:C": [{"a": 1}], "x": "rest"}, quota={"ข่าว #1": 1})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_campaigns_file_reads_back_however_it_is_saved(encoding, line_end):
    assert from_toml(to_toml(AWKWARD).replace("\n", line_end).encode(encoding), "campaign.toml") == AWKWARD


def test_each_setting_is_one_line_of_the_campaigns_file():
    lines = [line for line in to_toml(AWKWARD).splitlines() if line and not line.startswith("#")]
    assert sorted(key for line in lines for key in tomllib.loads(line)) == sorted(CampaignSettings.model_fields.keys())


@pytest.mark.parametrize(
    ("text", "remedy"),
    [('pool =\xa0"a"', "no-break space"), ("pool = \u201ca\u201d", "quotation mark"), ("```toml\nn = 5", "Remove")],
)
def test_a_mark_that_was_pasted_into_the_settings_is_named(text, remedy):
    with pytest.raises(InputError, match=remedy):
        from_toml(text.encode(), "campaign.toml")
