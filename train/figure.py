"""The four panels of the paper's Figure 3."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from augpitn.core.arrays import Floats, Ints
from augpitn.scoring.metrics import score

COLOURS = ("black", "darkorange")


def draw_figure_3(
    target: str,
    pressure_mmhg: Floats,
    taught: Ints,
    tested: Ints,
    predicted_mmhg: Mapping[str, Floats],
) -> Figure:
    """`predicted_mmhg` holds two models' pressures for the tested beats."""
    figure = Figure(figsize=(12, 8), layout="constrained")
    split, trace, agreement, correlation = figure.subplots(2, 2).flat
    reference, unit = pressure_mmhg[tested], f"{target.upper()} (mmHg)"

    lowest = min(reference.min(), pressure_mmhg[taught].min())
    bins = np.arange(lowest, np.nanmax(pressure_mmhg) + 1)
    for name, rows, colour in (("Test", tested, "silver"), ("Training", taught, "crimson")):
        split.hist(pressure_mmhg[rows], bins, color=colour, label=f"{name}: {len(rows)} beats")
    trace.plot(tested, reference, "--", color="grey", linewidth=0.8, label="Reference")
    correlation.axline((lowest, lowest), slope=1, color="grey", linewidth=0.8)

    for (name, predicted), colour in zip(predicted_mmhg.items(), COLOURS, strict=True):
        result = score(reference, predicted)
        trace.plot(tested, predicted, color=colour, linewidth=0.8, label=name)
        dots = {"s": 6, "color": colour, "alpha": 0.5}
        label = f"{name}: {result.bias_mmhg:+.1f} ± {result.sd_mmhg:.1f} mmHg"
        agreement.scatter((predicted + reference) / 2, predicted - reference, label=label, **dots)
        agreement.axhline(result.bias_mmhg, color=colour, linewidth=0.8)
        for limit in result.limits_of_agreement_mmhg:
            agreement.axhline(limit, color=colour, linewidth=0.8, linestyle="--")
        correlation.scatter(reference, predicted, label=f"{name}: r {result.r or 0:.2f}", **dots)

    for axes, title, xlabel, ylabel in (
        (split, "(a) The published split", unit, "Beats"),
        (trace, "(b) Beat to beat", "Beat", unit),
        (agreement, "(c) Bland–Altman", f"Mean of both, {unit}", "Predicted − reference (mmHg)"),
        (correlation, "(d) Correlation", f"Reference {unit}", f"Predicted {unit}"),
    ):
        axes.set(title=title, xlabel=xlabel, ylabel=ylabel)
        axes.legend()
    return figure
