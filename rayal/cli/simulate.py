"""The `rayal simulate` command."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option

from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish, table

Out = Annotated[str, Option(metavar="DIR", help="For results and pictures. A rerun resumes from it.")]
Gold = Annotated[list[str], Option(metavar="FILE", help="Labelled text that stands in for the pool. May be repeated.")]


def segmentation(
    *,
    train: options.Train,
    validation: options.Validation,
    test: options.Test,
    gold: Gold,
    out: Out,
    strategy: Annotated[
        list[str], Option(help="margin, coverage or partial, with :MODEL for another scorer. May be repeated.")
    ] = ["margin"],
    settings: Annotated[dict[str, Any], settings_of("simulate", "rayal.simulation.settings:Simulating")],
    reading: options.Reading,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Compare strategies with random sampling, over several trials."""
    from rayal.api.simulations import simulate_segmentation
    from rayal.formats.reading import ReadOptions
    from rayal.simulation.settings import Simulating

    labels = {"train": train, "validation": validation, "test": test, "gold": gold}
    read_options = ReadOptions(reading["label_format"], reading["encoding"])
    result = simulate_segmentation(labels, read_options, strategy, Simulating.among(settings), out, compute)
    rows = [
        [
            name,
            f"{bands['word_f1']['mean'][-1]:.4f}",
            *(map(_saving, result["gains"][name].values()) if name in result["gains"] else [""] * 3),
        ]
        for name, bands in result["bands"].items()
    ]
    header = ["strategy", "final F1", "sentences saved", "code points saved", "gaps saved"]
    finish(
        result,
        as_json,
        table(header, rows),
        "Savings are in reaching random's final F1, with 95% intervals",
        f"Wrote {out}",
    )


def paper(
    *,
    train: options.Train,
    validation: options.Validation,
    test: options.Test,
    gold: Gold,
    out: Out,
    settings: Annotated[dict[str, Any], settings_of("simulate", "rayal.simulation.settings:Scenario")],
    reading: options.Reading,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Replay the paper's experiment, with its model switch and revision: figures 1(a), 1(b) and 2."""
    from rayal.api.simulations import simulate_paper
    from rayal.formats.reading import ReadOptions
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
    compute: options.Compute,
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


def _saving(gain: Mapping[str, Any]) -> str:
    if gain["gain"] is None:
        return gain["status"]
    low, high = ("?" if gain.get(key) is None else f"{gain[key]:.0%}" for key in ("low", "high"))
    return f"{gain['gain']:.0%}" + f" ({low} to {high})" * (high != "?")
