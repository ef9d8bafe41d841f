"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from augpitn.core.recipe import Labels, ModelName
from augpitn.core.targets import TARGETS

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A folder that `train` made.")]
Recording = Annotated[
    list[Path],
    Argument(metavar="RECORDING", help="A beat table or a raw waveform, in one or more files."),
]
Signal = Annotated[str | None, Option(metavar="COL", help="The column or channel with the pulse.")]
Rate = Annotated[
    float | None, Option(metavar="HZ", help="The sample rate, if the file has no time.")
]
Reference = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Pressures to label the beats with. May be repeated."),
]
Calibrate = Annotated[
    Path | None, Option(metavar="CUFF.csv", help="Hand the model each reading at its time.")
]
UnitsPerCount = Annotated[
    float | None,
    Option(metavar="X", help="What one count of your ADC is worth in the file's units."),
]

Targets = Annotated[
    list[str] | None,
    Option(
        "--target",
        metavar="|".join(TARGETS),
        help="May be repeated. By default, every pressure that the file has.",
    ),
]
Model = Annotated[ModelName, Option(help="The default recipe, or one of the paper's models.")]
LabelRule = Annotated[Labels, Option(help="Fit every label, or one per mmHg as the paper does.")]
Seed = Annotated[
    int, Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result.")
]
Precision = Annotated[Literal["int8", "int16x8"], Option(help="int16x8 gives finer output.")]
Prior = Annotated[
    Path | None,
    Option(
        "--prior", metavar="PRIOR", help="From `augpitn prior`. With it, one reading is enough."
    ),
]
Engine = Annotated[
    Literal["float", "int"], Option(help="int is what a device gives, and needs an export.")
]

Study = Annotated[
    Path, Argument(metavar="STUDY", help="Holds a file or a folder for each subject.")
]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes. By default, one per core.")
]
Dask = Annotated[str | None, Option(metavar="ADDRESS", help="Use this Dask scheduler instead.")]

Board = Annotated[
    str, Option("--board", metavar="BOARD", help="A name from `augpitn boards`, or a .toml file.")
]
Port = Annotated[
    str | None,
    Option("--port", metavar="PORT", help="A serial port. By default, the one board on USB."),
]
Toolchain = Annotated[
    Literal["zig", "gcc"], Option(help="zig comes with pip; gcc is arm-none-eabi-gcc.")
]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write the checks as JUnit XML.")]
Json = Annotated[bool, Option("--json", help="Put one JSON object on stdout.")]


def target_names(targets: list[str] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.lower() for name in targets or ()))
