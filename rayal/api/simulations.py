"""Run a simulation, and write its results and charts."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from rayal.api.values import Labels, taking_values
from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.formats.tables import covtype as covtype_format
from rayal.report import simulation_charts
from rayal.settings.arguments import takes
from rayal.simulation import covtype, paper, segmentation
from rayal.simulation.settings import Covtype, Scenario, Simulating
from rayal.storage import files
from rayal.storage.cache import Cache
from rayal.storage.files import Location, urls_of
from rayal.storage.outputs import check_output
from rayal.text.sentence import Sentence

RESULTS = "results.json"
FORMAT_VERSION = 1


@taking_values(labels=["gold", "test", "train", "validation"])
@takes(Simulating)
def simulate(
    gold: Labels,
    test: Labels,
    out: Location,
    *,
    train: Labels | None = None,
    validation: Labels | None = None,
    strategy: str | Sequence[str] = "coverage",
    label_format: str | None = None,
    encoding: str | None = None,
    compute: Compute | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Play a campaign on the `gold` labels with simulated annotators, beside one that buys random rows."""
    labels = {"train": urls_of(train), "validation": urls_of(validation), "test": urls_of(test), "gold": urls_of(gold)}
    checked = Simulating.among(settings)
    strategies = [strategy] if isinstance(strategy, str) else strategy
    folder = os.fspath(out)
    sets = _read(labels, ReadOptions(label_format, encoding), folder)
    result = segmentation.simulate(sets, strategies, checked, folder, compute or Compute())
    return _write(folder, result, {"curves.png": simulation_charts.strategies(result)})


def simulate_paper(
    labels: Mapping[str, Sequence[str]], read_options: ReadOptions, settings: Scenario, out: str, compute: Compute
) -> dict[str, Any]:
    """Replay the paper's campaign. `labels` names the train, validation, test and gold files."""
    result = paper.replay(_read(labels, read_options, out), settings, out, compute)
    figures = result["figures"]
    pictures = {f"figure-{name}.png": simulation_charts.paper_figure(name, figures[name]) for name in figures}
    return _write(out, result, pictures)


def simulate_covtype(data: str, settings: Covtype, out: str, compute: Compute) -> dict[str, Any]:
    """Compare the paper's five schemes on the Covertype data."""
    check_output(files.join(out, RESULTS), overwrite=True)
    features, classes = covtype_format.read(data, files.read(data))
    with running(compute, Cache(files.join(out, "cache"))) as runner:
        result = covtype.simulate(features, classes, settings, runner)
    return _write(out, result, {"figure-3.png": simulation_charts.covtype(result)})


def _read(labels: Mapping[str, Sequence[str]], read_options: ReadOptions, out: str) -> dict[str, list[Sentence]]:
    """Check that the results can be written, and then read each set of labels."""
    check_output(files.join(out, RESULTS), overwrite=True)
    return {name: read_labels(urls, read_options) if urls else [] for name, urls in labels.items()}


def _write(out: str, facts: Mapping[str, object], drawn: Mapping[str, bytes]) -> dict[str, Any]:
    result = {"format_version": FORMAT_VERSION, **facts, "pictures": [files.join(out, name) for name in drawn]}
    for name, data in {**drawn, RESULTS: json.dumps(result, ensure_ascii=False).encode()}.items():
        files.write(files.join(out, name), data)
    return result
