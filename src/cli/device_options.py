"""Arguments and options that the commands for a device share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

CompiledIn = Annotated[
    Path | None,
    Argument(
        metavar="[RUN|MODEL.tflite]",
        help="A model to compile in. With none, the firmware holds nobody until `load`.",
    ),
]
RunOrModel = Annotated[
    Path, Argument(metavar="RUN|MODEL.tflite", help="A folder that `train` made, or any .tflite.")
]
NoLoading = Annotated[
    bool, Option("--no-loading", help="Leave out the code that takes a model from the link.")
]
Baud = Annotated[int, Option(min=300, max=50_000_000, metavar="N", help="The port's rate.")]
Seconds = Annotated[
    float | None, Option(metavar="N", help="Stop then, by the sensor's clock, and not at Ctrl-C.")
]
