"""What a study of other people says about a new wearer, and the file that holds it."""

import hashlib
import json
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat, ValidationError

from augpitn.core.arrays import Floats
from augpitn.core.context_config import SCALARS, TERMS, TIMESCALES
from augpitn.core.errors import InputError
from augpitn.core.files import write_file
from augpitn.core.schema import Schema, first_problem

FORMAT = 1
USUAL_RESIDUAL_SD = 0.09
"""A study's `residual_sd`, for a wearer who has no prior."""
_FORMAT_KEY = "augpitn_prior_format"
_MOST_BYTES = 1 << 20
# A wearer's slopes may be this many SDs from the study's, each SD being at least this large.
_FURTHEST_SHAPE, _LEAST_SHAPE_SD = 3.0, 0.02
_Row = Annotated[tuple[FiniteFloat, ...], Field(min_length=TERMS, max_length=TERMS)]
_Positive = Annotated[FiniteFloat, Field(gt=0)]


class TargetPrior(Schema):
    """For one pressure. All but `people` are of its natural logarithm."""

    people: int
    weights: Annotated[tuple[_Row, ...], Field(min_length=TIMESCALES, max_length=TIMESCALES)]
    """Timescales × terms: how far it moves when a term does."""
    level: FiniteFloat
    level_sd: _Positive
    """The mean and SD of the people's own means."""
    change_sd: _Positive
    """How far it moves within a person."""
    residual_sd: _Positive
    """How much of that the weights leave unexplained, in people that they were not fitted to."""
    drift_sd: _Positive
    """The same for the change from the first half of a person's readings to the second."""


class Prior(Schema):
    """It holds sums over people, and nobody's signal or readings."""

    people: int
    targets: dict[str, TargetPrior]
    covariance: Annotated[tuple[_Row, ...], Field(min_length=TERMS, max_length=TERMS)]
    """Of the terms' changes within a person."""
    shape: _Row
    shape_sd: _Row
    """The mean and SD of the people's own mean terms, to tell a wearer of another sensor."""

    def resembles(self, mean_terms: Floats) -> bool:
        """Whether a wearer's pulse is shaped as the study's are. Its size and rate do not count."""
        away = (mean_terms - self.shape) / np.hypot(self.shape_sd, _LEAST_SHAPE_SD)
        return bool(np.sqrt(np.mean(away[SCALARS:] ** 2)) <= _FURTHEST_SHAPE)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def require_replaceable(path: Path) -> None:
    """A prior replaces no file but another prior."""
    if path.is_file() and path.stat().st_size:
        try:
            open_prior(path)
        except InputError as error:
            raise InputError(f"{path} exists and is no prior: choose another --out") from error


def save_prior(prior: Prior, path: Path) -> None:
    require_replaceable(path)
    fields = {_FORMAT_KEY: FORMAT, "sha256": prior.digest, **prior.model_dump(mode="json")}
    write_file(path, json.dumps(fields) + "\n")


def open_prior(path: Path) -> Prior:
    again = "make one with `augpitn prior`"
    try:
        with path.open("rb") as file:
            fields = json.loads(file.read(_MOST_BYTES))
        version, digest = fields.pop(_FORMAT_KEY), fields.pop("sha256", None)
    except OSError as error:
        raise InputError(f"cannot read the prior {path}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a prior, or is cut short: {again}") from error
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} has prior format {version}, newer than this augpitn's {FORMAT}: "
            "upgrade augpitn"
        )
    try:
        prior = Prior.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{path} is damaged ({first_problem(error)}): {again}") from error
    if version != FORMAT or digest != prior.digest:
        raise InputError(f"{path} has changed since it was written: {again}")
    return prior
