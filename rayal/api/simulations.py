"""Run a simulation, and write its figures and pictures."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from rayal.execution.executor import Compute
from rayal.execution.runner import running
from rayal.formats import covtype as covtype_format
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.report import simulation_charts
from rayal.settings import from_flags
from rayal.simulation import covtype, paper, segmentation
from rayal.storage import files
from rayal.storage.cache import Cache
from rayal.storage.outputs import check_output
from rayal.text.sentence import Sentence

RESULTS = "results.json"
FORMAT_VERSION = 1


def simulate_segmentation(out: str, strategy: Sequence[str], compute: Compute, **flags: Any) -> dict[str, Any]:
    labels = _labels(out, flags)
    result = segmentation.simulate(labels, strategy, from_flags(segmentation.Simulating, **flags), out, compute)
    return _write(out, result, {"curves.png": simulation_charts.strategies(result)})


def simulate_paper(out: str, compute: Compute, **flags: Any) -> dict[str, Any]:
    labels = _labels(out, flags)
    result = paper.replay(labels, from_flags(paper.Scenario, **flags), out, compute)
    return _write(
        out, result, {f"figure-{n}.png": simulation_charts.paper_figure(n, one) for n, one in result["figures"].items()}
    )


def simulate_covtype(data: str, out: str, compute: Compute, **flags: Any) -> dict[str, Any]:
    settings = from_flags(covtype.Covtype, **flags)
    check_output(files.join(out, RESULTS), overwrite=True)
    features, classes = covtype_format.read(data, files.read(data))
    with running(compute, Cache(files.join(out, "cache"))) as runner:
        result = covtype.simulate(features, classes, settings, runner)
    return _write(out, result, {"figure-3.png": simulation_charts.covtype(result)})


def _labels(out: str, flags: dict[str, Any]) -> dict[str, list[Sentence]]:
    """Read the labels, and take their flags out."""
    check_output(files.join(out, RESULTS), overwrite=True)
    read_options = ReadOptions(flags.pop("label_format"), flags.pop("encoding"))
    return {name: read_labels(flags.pop(name), read_options) for name in ("train", "validation", "test", "gold")}


def _write(out: str, result: dict[str, Any], drawn: Mapping[str, bytes]) -> dict[str, Any]:
    result = {"format_version": FORMAT_VERSION, **result, "pictures": [files.join(out, name) for name in drawn]}
    for name, data in {**drawn, RESULTS: json.dumps(result, ensure_ascii=False).encode()}.items():
        files.write(files.join(out, name), data)
    return result
