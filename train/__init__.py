"""Models, losses, fitting and the paper's experiments.

Start at `procedure.train`. The equations are in `losses` and `networks`, the paper's seven models
in `published`, and the default recipe in `default`, `teacher` and `readout`.
"""

from augpitn.train.procedure import train

__all__ = ["train"]
