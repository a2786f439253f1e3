"""Figures 4.3 to 4.5 of Martin Becker's thesis, redrawn on generated data.

    python examples/mixed_trails.py [FOLDER] [--seed N]

For the violet walkers of figure 4.5, the thesis estimates the evidence from 50 random assignments of the
transitions to the groups. That estimate is drawn beside the exact curves. It is too low by tens of thousands,
and ranks the true model below one that ignores colour.
"""

from pathlib import Path

import altair as alt
import numpy as np
import polars as pl
from _command_line import parser_for
from scipy import sparse
from scipy.special import logsumexp

import trailwise as tw

SOCCER_KAPPAS = [0, 1, 3, 10, 30, 100, 300, 1_000, 10_000]
KAPPAS = [0, 10, 30, 100, 300, 1_000, 3_000, 10_000, 100_000, 1_000_000]
# Okabe and Ito's, and one of Paul Tol's, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8c8c", "#882255"]


def thesis_estimate(walk, colours, blend, seed, draws=50):
    """Equation 4.6: the mean evidence over assignments drawn from the prior. `blend` is equation 4.2."""
    rng, n = np.random.default_rng(seed), len(walk.trails.states)
    sources, targets, shade = walk.trails.collect({"shade": "shade"})["source_index", "target_index", "shade"]
    sources, targets, gamma = sources.to_numpy(), targets.to_numpy(), np.array([shade, 1 - shade])
    beliefs = [walk.beliefs[colour].normalized().to_dense(walk.trails) for colour in colours]
    if blend:
        beliefs = np.tensordot(gamma @ gamma.T, beliefs, axes=1)
    values = np.zeros((draws, len(KAPPAS)))
    for draw in range(draws):
        is_red = rng.random(len(shade)) < gamma[0]
        for own, belief in zip((is_red, ~is_red), beliefs, strict=True):
            counts = sparse.csr_array((np.ones(own.sum()), (sources[own], targets[own])), shape=(n, n))
            values[draw] += tw.evidence(counts, belief, KAPPAS)
    return logsumexp(values, axis=0) - np.log(draws)


def curves_of(experiment, kappas):
    curves = tw.compare(experiment.trails, experiment.hypotheses, kappas=kappas).curves
    return curves.filter(pl.col("hypothesis").is_in(list(experiment.hypotheses))).drop("error")


def soccer_curves(seed):
    """Each panel has the ungrouped uniform and data, to compare with."""
    curves, name = curves_of(tw.datasets.soccer_game(seed=seed), SOCCER_KAPPAS), pl.col("hypothesis")
    panels = {"(a) No groups": curves.filter(~name.str.contains(":"))}
    for title, start in (("(b) Split by half", "halves: "), ("(c) Split by a coin", "coin: ")):
        shown = curves.filter(name.str.starts_with(start) | name.is_in(["uniform", "data"]))
        panels[title] = shown.with_columns(name.str.replace(start, "split: "))
    return panels


def walker_curves(seed):
    return {
        f"({letter}) {kind.capitalize()} walkers": curves_of(
            tw.datasets.random_walkers(kind, seed=seed), KAPPAS
        )
        for letter, kind in zip("abc", ("link", "colour", "memory"), strict=True)
    }


def violet_curves(seed):
    walk = tw.datasets.random_walkers("violet", seed=seed)
    exact = curves_of(walk, KAPPAS)
    uncertain = {
        "link by colour": (("link", "link"), False),
        "violet": (("red", "blue"), False),
        "violet, blended": (("red", "blue"), True),
    }
    estimates = [
        pl.DataFrame({"hypothesis": name, "kappa": KAPPAS, "log_evidence": thesis_estimate(walk, *how, seed)})
        for name, how in uncertain.items()
    ]
    estimated = exact.update(pl.concat(estimates).cast({"kappa": pl.Float64}), on=["hypothesis", "kappa"])
    return {"(a) Estimated from 50 draws as in the thesis": estimated, "(b) Exact": exact}


def figure(title, panels, lowest=None):
    """Panels with one scale. Curves leave the picture below `lowest`."""
    rows = pl.concat(table.with_columns(panel=pl.lit(name)) for name, table in panels.items())
    names, kappas = rows["hypothesis"].unique(maintain_order=True).to_list(), rows["kappa"].unique().sort()
    ticks = [kappa for kappa in kappas if kappa == 0 or np.log10(kappa) % 1 == 0]
    low, high = rows["log_evidence"].min() if lowest is None else lowest, rows["log_evidence"].max()
    margin = (high - low) / 20
    label = "datum.value < 1000 ? datum.value : '1e' + round(log(datum.value) / LN10)"
    x = alt.X("kappa:Q", title="kappa, the strength of belief (log scale)")
    x = x.scale(type="symlog", constant=kappas[1] / 5, nice=False, padding=8)
    x = x.axis(values=ticks, labelExpr=label, labelFlush=False, grid=False)
    y = alt.Y("log_evidence:Q", title="log evidence (nats)").scale(
        domain=[low - margin, high + margin], nice=False
    )
    colours = alt.Color("hypothesis:N", title=None).scale(domain=names, range=COLOURS)
    base = alt.Chart(rows, width=900 // len(panels) - 60, height=280).encode(x, y, colours)
    shapes = alt.Shape("hypothesis:N", scale=alt.Scale(domain=names), title=None)
    points = base.mark_point(clip=True, filled=True, opacity=1, size=45).encode(shape=shapes)
    panel = alt.Column("panel:N", title=None, header=alt.Header(labelFontSize=13))
    chart = (base.mark_line(clip=True) + points).facet(column=panel)
    return chart.properties(title=alt.Title(title, anchor="start", fontSize=15, offset=14), padding=16)


def main(arguments=None):
    parser = parser_for(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    options = parser.parse_args(arguments)
    options.folder.mkdir(parents=True, exist_ok=True)
    figures = {
        "4.3": ("A soccer team attacks in the first half, and defends in the second", soccer_curves, -340),
        "4.4": ("On each kind of walker, the hypothesis that made it wins", walker_curves, None),
        "4.5": (
            "The exact evidence finds the true model, violet. The estimate does not",
            violet_curves,
            None,
        ),
    }
    drawn = {}
    for number, (finding, curves, lowest) in figures.items():
        drawn[number], path = curves(options.seed), options.folder / f"figure-{number}.png"
        figure(f"Figure {number}: {finding}", drawn[number], lowest).save(path, scale_factor=2)
        print(f"Wrote {path}")
    return drawn


if __name__ == "__main__":
    main()
