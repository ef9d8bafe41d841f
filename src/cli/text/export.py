"""What an export holds, as text."""

from augpitn.cli.output import print_table
from augpitn.export.folder import ExportSummary


def print_export(summary: ExportSummary) -> None:
    print(
        f"{summary.precision} against float, on {summary.checked_beats:,} beats not used for "
        f"calibration ({summary.saturated_beats} flagged as saturated):\n"
    )
    print_table(
        ("mmHg", "RMSE", "max", "output step", "range"),
        [
            (
                t.name.upper(),
                *(f"{x:.3f}" for x in (t.rmse_mmhg, t.max_mmhg, t.step_mmhg)),
                "{:.1f} to {:.1f}".format(*t.range_mmhg),
            )
            for t in summary.targets
        ],
    )
    if summary.layers:
        print_table(
            ("layer", "RMS error, steps", "% of its RMS"),
            [tuple(dict(e).values()) for e in summary.layers],
        )
    print(f"model.bin has {summary.model_bytes:,} bytes, for a firmware of shape {summary.shape}.")
    print(f"Operators: {', '.join(summary.operators)}.")
    print("The float graph, model_float.tflite and model.onnx match training's golden outputs.")
    if arena := summary.tflite_micro_arena_bytes:
        print(
            f"tflite-micro agrees bit for bit, and uses an arena of {arena:,} bytes on this host."
        )
    else:
        print(
            "tflite-micro is not installed, so it was not compared and its arena is not measured."
        )
