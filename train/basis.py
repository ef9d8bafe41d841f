"""The default teacher's fixed branch and trunk, and the sizes expected of their weights."""

import torch
from torch import Tensor

from augpitn.core.context_config import POINTS, SCALARS, TERMS, TIMESCALES
from augpitn.frontend.estimator_fit import UNITS, term_centre, term_reach
from augpitn.frontend.estimator_layout import Term
from augpitn.train.examples import Examples, spread
from augpitn.train.study import LEVELS
from augpitn.train.teacher_settings import TeacherSettings

CENTRES = 320
# Keeps the precision invertible where centres coincide.
JITTER = 1e-3
# In `UNITS`. An input that barely varies is not magnified beyond this.
LEAST_SD = 0.1

_LEVELS = torch.tensor(LEVELS, dtype=torch.float32)
_UNITS = torch.tensor(UNITS, dtype=torch.float32)[:, None]


class Basis:
    """The products b_k(waveform) · t_k(features) of Equation 5: radial terms, then linear ones.

    A radial term is a Gaussian around one of the wearer's beats, which it reads at their real size.
    A linear term reads one input, with the beat divided by a power of its height.
    """

    def __init__(self, examples: Examples, settings: TeacherSettings) -> None:
        self._reach = torch.tensor(term_reach(examples.tuning), dtype=torch.float32)[:, None]
        mean_slopes = torch.tensor(term_centre(examples.tuning)[SCALARS:], dtype=torch.float32)
        self._mean_slopes = mean_slopes[:, None] / _UNITS[SCALARS:]
        rows = spread(len(examples), CENTRES)
        centres = examples.features[rows], examples.waveform[rows]
        features, slopes = self._in_units(*centres)
        sized = self._resized(features, slopes, 1)
        self._size_power = settings.size_power.float()

        def scale(values: Tensor, phase: Tensor | None = None) -> Tensor:
            """A column that divides each input by its SD, and weighs points of the phase."""
            variance = values[:, :, :1].var(dim=0, correction=0).double() + LEAST_SD**2
            if phase is None:
                return variance.pow(-settings.own_scale / 2)
            weight: Tensor = (
                torch.cat([torch.ones(POINTS), phase.expand(POINTS)])[:, None] / POINTS**0.5
            )
            return weight * ((variance + variance.mean()) / 2).pow(-settings.own_scale / 2)

        factors = (
            scale(features) * settings.feature_sharpness,
            scale(_LEVELS @ sized, settings.phase_sharpness) * settings.level_sharpness,
            scale(sized, settings.phase_sharpness) * settings.slope_sharpness,
        )
        self._sharpness = [factor.float() for factor in factors]
        self._centres = self._points(features, slopes)

        level_sd = _LEVELS * scale(_LEVELS @ slopes, settings.phase_size)
        slope_sd = scale(slopes, settings.phase_size)[:, 0]
        waveform = torch.kron((level_sd.T @ level_sd).contiguous(), (settings.level_size**2).diag())
        waveform = waveform + torch.outer(slope_sd, settings.slope_size).flatten().square().diag()
        radial = self(*centres)[:, : len(rows)].double() + JITTER * torch.eye(len(rows))
        self.precisions = [
            radial / settings.radial_size**2,
            (scale(features) * settings.feature_size).flatten().pow(-2).diag(),
            torch.linalg.inv(waveform),
        ]
        """Of the weights of each kind of term. The radial ones' is that of a Gaussian process."""

    def __call__(self, features: Tensor, waveform: Tensor) -> Tensor:
        scalars, slopes = self._in_units(features, waveform)
        points = self._points(scalars, slopes)
        squares = points.square().sum(1, keepdim=True) + self._centres.square().sum(1)
        radial = torch.addmm(squares, points, self._centres.T, beta=-0.5).exp()
        linear = self._resized(scalars, slopes, self._size_power)
        return torch.cat([radial, scalars.flatten(1), linear.flatten(1)], dim=1)

    def terms(self, features: Tensor, waveform: Tensor) -> Tensor:
        """Beats × terms × timescales, in octaves and shares of the height, as a prior has them."""
        inputs = torch.cat([features, waveform.flatten(1)], dim=1)
        return inputs.reshape(len(inputs), TERMS, TIMESCALES) * self._reach

    def _in_units(self, features: Tensor, waveform: Tensor) -> tuple[Tensor, Tensor]:
        terms = self.terms(features, waveform) / _UNITS
        return terms[:, :SCALARS], terms[:, SCALARS:]

    def _resized(self, features: Tensor, slopes: Tensor, power: Tensor | int) -> Tensor:
        height = (power * features[:, Term.HEIGHT, None] * _UNITS[Term.HEIGHT]).exp2()
        return (slopes + self._mean_slopes) * height - self._mean_slopes

    def _points(self, features: Tensor, slopes: Tensor) -> Tensor:
        sized = self._resized(features, slopes, 1)
        parts = zip((features, _LEVELS @ sized, sized), self._sharpness, strict=True)
        return torch.cat([(values * sharpness).flatten(1) for values, sharpness in parts], dim=1)
