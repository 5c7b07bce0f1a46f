"""`rayal simulate`."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option, Typer

from rayal.cli import options
from rayal.cli.terminal import finish, table

app = Typer(no_args_is_help=True, help="Rehearse on labelled data, before spending.")

Out = Annotated[str, Option(metavar="DIR", help="For results and pictures. A rerun resumes from it.")]
Gold = Annotated[list[str], Option(metavar="FILE", help="Labelled text that stands in for the pool. May be repeated.")]
Size = Annotated[int, Option("-n", help="The size of a batch.")]


@app.command()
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
    n: options.Sentences = None,
    code_points: options.CodePoints = 0,
    rounds: int = 7,
    trials: int = 5,
    replicas: options.Replicas = 1,
    model: options.Model = "feedforward",
    label_format: options.LabelFormat = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    cpus: options.Cpus = None,
    address: options.Address = None,
    inline: options.Inline = False,
    as_json: options.Json = False,
) -> None:
    """Compare strategies with random sampling, over several trials."""
    arguments = options.arguments(locals())
    from rayal.api.simulations import simulate_segmentation

    result = simulate_segmentation(**arguments)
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


@app.command()
def paper(
    *,
    train: options.Train,
    validation: options.Validation,
    test: options.Test,
    gold: Gold,
    out: Out,
    n: Size = 1000,
    rounds_before: Annotated[int, Option(help="On the perceptron.")] = 8,
    rounds_after: Annotated[int, Option(help="On the network.")] = 7,
    test_size: Annotated[int, Option(help="The test set grows to this, from the gold labels.")] = 52_000,
    replicas: options.Replicas = 10,
    label_format: options.LabelFormat = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    cpus: options.Cpus = None,
    address: options.Address = None,
    inline: options.Inline = False,
    as_json: options.Json = False,
) -> None:
    """Replay the paper's experiment, with its model switch and revision: figures 1(a), 1(b) and 2."""
    arguments = options.arguments(locals())
    from rayal.api.simulations import simulate_paper

    result = simulate_paper(**arguments)
    rows = [
        [f"figure {name}, {unit.replace('_', ' ')}", *map(_saving, gains.values())]
        for name, figure in result["figures"].items()
        for unit, gains in figure["gains"].items()
    ]
    finish(result, as_json, table(["", "last vs max", "first vs final"], rows), f"Wrote {out}")


@app.command()
def covtype(
    *,
    data: Annotated[str, Option(metavar="FILE", help="Covertype, in the UCI or the LIBSVM layout.")],
    out: Out,
    trials: int = 15,
    rounds: int = 20,
    rho: Annotated[float, Option(help="The discount a round, by which the schemes are ranked.")] = 1.0,
    fit_trials: Annotated[int, Option(help="Separate trials on which margin-power's schedule is fitted.")] = 2,
    n: Size = 2000,
    subset: Annotated[int, Option(help="The random rows from which a batch is chosen.")] = 40_000,
    holdout: int = 10_000,
    switch: Annotated[int, Option(help="The training size at which the kernel model takes over.")] = 16_000,
    seed: options.Seed = 0,
    cpus: options.Cpus = None,
    address: options.Address = None,
    inline: options.Inline = False,
    as_json: options.Json = False,
) -> None:
    """The paper's figure 3: five schemes across a model switch."""
    arguments = options.arguments(locals())
    from rayal.api.simulations import simulate_covtype

    result = simulate_covtype(**arguments)
    rows = [
        [name, f"{result['utility'][name]['mean']:.4f}", f"{result['bands'][name]['mean'][-1]:.4f}"]
        for name in result["ranking"]
    ]
    finish(result, as_json, table(["scheme", f"utility at ρ = {rho:g}", "final accuracy"], rows), f"Wrote {out}")


def _saving(gain: Mapping[str, Any]) -> str:
    if gain["gain"] is None:
        return gain["status"]
    low, high = ("?" if gain.get(key) is None else f"{gain[key]:.0%}" for key in ("low", "high"))
    return f"{gain['gain']:.0%}" + f" ({low} to {high})" * (high != "?")
