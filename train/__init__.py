"""Models, losses, fitting and the paper's experiments.

Start at `procedure.train`. The equations are in `losses` and `networks`, and the paper's seven
models in `published`. The default recipe is in `default`, `teacher` and `basis`, and its prior in
`study`. Importing this package does not import torch, which takes seconds.
"""
