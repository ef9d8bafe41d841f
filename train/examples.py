"""Beats as tensors: what a network reads, the labels, and which beat follows which."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.context_config import INPUT_ONE, ContextConfig
from augpitn.core.graph import Graph
from augpitn.core.model import Output, Tuning
from augpitn.frontend.estimator import assess

Operator = Callable[[Tensor, Tensor], Tensor]
"""From features and waveform to a row of values for each beat."""


def input_rows(beats: Beats, context: ContextConfig, tuning: Tuning) -> Floats:
    """The float model's inputs, end to end: exactly what the device computes."""
    return assess(beats, context, tuning)[0].astype(np.float32) / INPUT_ONE


def input_tensors(rows: Floats, context: ContextConfig) -> tuple[Tensor, Tensor]:
    features, waveform = Graph(context.input_shapes, ()).split(rows).values()
    return torch.tensor(features), torch.tensor(waveform)


@dataclass(frozen=True)
class Examples:
    """The paper's u, x and y, one row per beat."""

    features: Tensor
    waveform: Tensor
    labels: Tensor
    """Beats × targets, standardised. NaN marks a blank."""
    pairs: Tensor
    """Each row i for which row i + 1 is the very next heartbeat."""
    rows: Tensor
    """Where each beat lies among all the examples, if these are a batch of them."""
    context: ContextConfig
    tuning: Tuning
    targets: tuple[Output, ...]

    @classmethod
    def of(
        cls, beats: Beats, context: ContextConfig, tuning: Tuning, targets: tuple[Output, ...]
    ) -> Self:
        """The usable beats. No pair spans two trials, or a beat that is left out."""
        usable = beats.usable
        labels = [(beats.pressure_mmhg[t.name] - t.offset_mmhg) / t.scale_mmhg for t in targets]
        has_next = np.append(usable[1:] & ~beats.starts_trial[1:], False)
        return cls(
            *input_tensors(input_rows(beats, context, tuning)[usable], context),
            torch.tensor(np.stack(labels, axis=1)[usable], dtype=torch.float32),
            torch.tensor(np.flatnonzero(has_next[usable])),
            torch.arange(int(usable.sum())),
            context,
            tuning,
            targets,
        )

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def labelled(self) -> Tensor:
        return self.labels.isfinite().any(dim=1).nonzero().flatten()

    def select(self, pairs: Tensor, *singles: Tensor) -> Self:
        """These pairs of neighbours, then these single rows."""
        rows = torch.cat([torch.stack([pairs, pairs + 1], dim=1).flatten(), *singles])
        return replace(
            self,
            features=self.features[rows],
            waveform=self.waveform[rows],
            labels=self.labels[rows],
            pairs=2 * torch.arange(len(pairs)),
            rows=rows,
        )

    def draw(self, pairs: int, labelled: int, others: int) -> Self:
        """A random batch."""
        singles = _choose(self.labelled, labelled), _choose(self.rows, others)
        return self.select(_choose(self.pairs, pairs), *singles)

    def extended(self, features: Tensor, waveform: Tensor) -> Self:
        """These examples, then more that have no label and no neighbour."""
        blanks = torch.full((len(features), len(self.targets)), torch.nan)
        return replace(
            self,
            features=torch.cat([self.features, features]),
            waveform=torch.cat([self.waveform, waveform]),
            labels=torch.cat([self.labels, blanks]),
            rows=torch.arange(len(self) + len(features)),
        )


def in_batches(operator: Operator, features: Tensor, waveform: Tensor) -> Tensor:
    """Apply an operator to any number of beats, in bounded working memory."""
    return torch.cat(list(map(operator, features.split(1024), waveform.split(1024))))


def spread(count: int, most: int) -> Tensor:
    """Up to `most` of `count` rows, evenly spaced."""
    chosen = min(count, most)
    return torch.arange(chosen) * count // max(chosen, 1)


def _choose(rows: Tensor, most: int) -> Tensor:
    return rows if len(rows) <= most else rows[torch.randint(len(rows), (most,))]
