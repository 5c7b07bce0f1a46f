"""The `rayal simulate` command."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish, table
from rayal.stats.wording import UNKNOWN, is_telling, share

Out = Annotated[str, Option(metavar="DIR", help="For results and pictures. A rerun resumes from it.")]
Gold = Annotated[list[str], Option(metavar="FILE", help="Labelled text that stands in for the pool. May be repeated.")]

_EFFORT = {"items": "items", "code_points": "code points shown", "corrections": "corrections", "hours": "hours"}


def segmentation(
    *,
    train: options.Train = [],
    validation: options.Validation = [],
    test: options.Test,
    gold: Gold,
    out: Out,
    strategy: Annotated[
        list[str], Option(help="A strategy of `select`, or partial, with :MODEL for another scorer. May be repeated.")
    ] = ["coverage"],
    settings: Annotated[dict[str, Any], settings_of("simulate", "rayal.simulation.settings:Simulating")],
    reading: options.Reading,
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Play a campaign with simulated annotators, beside one that buys random rows, over several trials."""
    result = rayal.simulate(
        gold, test, out, train=train, validation=validation, strategy=strategy, compute=compute, **reading, **settings
    )
    finish(result, as_json, *_effort_lines(result), f"Wrote {out}")


def paper(
    *,
    train: options.Train,
    validation: options.Validation,
    test: options.Test,
    gold: Gold,
    out: Out,
    settings: Annotated[dict[str, Any], settings_of("simulate", "rayal.simulation.settings:Scenario")],
    reading: options.Reading,
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Replay the paper's experiment, with its model switch and revision: figures 1(a), 1(b) and 2."""
    from rayal.api.simulations import simulate_paper
    from rayal.formats.reader import ReadOptions
    from rayal.simulation.settings import Scenario

    labels = {"train": train, "validation": validation, "test": test, "gold": gold}
    read_options = ReadOptions(reading["label_format"], reading["encoding"])
    result = simulate_paper(labels, read_options, Scenario.among(settings), out, compute)
    rows = [
        [f"figure {name}, {unit.replace('_', ' ')}", *map(_saving, gains.values())]
        for name, figure in result["figures"].items()
        for unit, gains in figure["gains"].items()
    ]
    finish(result, as_json, table(["", "last vs max", "first vs final"], rows), f"Wrote {out}")


def covtype(
    *,
    data: Annotated[str, Option(metavar="FILE", help="Covertype, in the UCI or the LIBSVM layout.")],
    out: Out,
    settings: Annotated[dict[str, Any], settings_of("simulate", "rayal.simulation.settings:Covtype")],
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Compare five schemes across a model switch: the paper's figure 3."""
    from rayal.api.simulations import simulate_covtype
    from rayal.simulation.settings import Covtype

    checked = Covtype.among(settings)
    result = simulate_covtype(data, checked, out, compute)
    rows = [
        [name, f"{result['utility'][name]['mean']:.4f}", f"{result['bands'][name]['mean'][-1]:.4f}"]
        for name in result["ranking"]
    ]
    finish(
        result, as_json, table(["scheme", f"utility at ρ = {checked.rho:g}", "final accuracy"], rows), f"Wrote {out}"
    )


def _effort_lines(result: Mapping[str, Any]) -> list[str]:
    bands = result["bands"]
    gains = result["gains"]
    cost = result["cost_model"]

    def needed(name: str, unit: str) -> str:
        bought = bands[name][unit]["mean"][-1]
        form = ",.2f" if unit == "hours" else ",.0f"
        gain = gains[name][unit] if name in gains else {"size": bought}
        if gain["size"] is not None:
            return format(gain["size"], form)
        return f"over {bought:{form}}" if gain["status"] == "not reached" else "?"

    efforts = []
    for name, band in bands.items():
        final_f1 = band["word_f1"]["mean"][-1]
        efforts.append([name, *(needed(name, unit) for unit in _EFFORT), f"{final_f1:.4f}"])
    savings = [[name, *(_saving(gains[name][unit]) for unit in _EFFORT)] for name in gains]
    return [
        "The work that it took to reach random's final F1:",
        table(["strategy", *_EFFORT.values(), "final F1"], efforts),
        "",
        "The share of that work saved, with 95% intervals:",
        table(["strategy", *_EFFORT.values()], savings),
        "",
        f"Hours assume {cost['per_item']:g} s an item, {cost['per_code_point']:g} s a code point shown "
        f"and {cost['per_correction']:g} s a correction.",
    ]


def _saving(gain: Mapping[str, Any]) -> str:
    if gain["gain"] is None:
        return gain["status"]
    if gain.get("high") is None:
        return share(gain["gain"])
    return f"{share(gain['gain'])} ({share(gain['low'])} to {share(gain['high'])})" if is_telling(gain) else UNKNOWN
