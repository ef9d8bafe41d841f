"""The estimator's numbers and structs. `augpitn_estimator_layout.h` is generated from them."""

from enum import IntEnum
from math import log2

from augpitn.core.beats import FEATURE_COUNT, MAX_WINDOW
from augpitn.core.context_config import POINTS, SCALARS, TERMS, TIMESCALES
from augpitn.core.targets import PER_MMHG, TARGETS
from augpitn.toolchain.c_source import Struct, constants_header

TERM_BITS = 14
"""A term of 1.0, which is an octave or the beat's whole height, has this many bits."""
COARSE_TERM = 16
"""Heights and gains are kept in this many counts of a term."""
SCALE_BITS, RARITY_BITS = 7, 18
PER_SAMPLE, PER_SCORE, PER_SHARE = 256, 16, 256
COARSE_PER_MMHG = 8

DIRECTIONS = 8
FAMILIAR, STRANGE = 9, 50
"""A pulse becomes familiar within the first distance, and stays so up to the second."""
BEFORE_STEP, AFTER_STEP = 12, 12
SMALLEST_STEP, LEAST_SCATTER = 1.18, 1.005
"""As ratios of heights."""
LONGEST_ARTEFACT = 60
"""After more poor beats on end than this, the last clean ones no longer count as recent."""
FRESH_BEATS, FRESH_SAVING = 512, 0.8
"""A reading removes this share of the error's variance, which returns over about so many beats."""
WIDER_IF_FLAGGED = 1.125
"""For a step or saturation. An unfamiliar beat's interval is wide by its distance."""
CUFF_RANGE_MMHG = 15, 300

_PRESSURES = len(TARGETS)


class Term(IntEnum):
    """The terms that come before the slopes. Each is a base-2 logarithm."""

    AMPLITUDE = 0
    REFLECTION = 1
    HEART_RATE = 2
    HEIGHT = 3


class Cuff(IntEnum):
    """What became of a cuff reading."""

    ACCEPTED = 0
    NO_BEATS = 1
    IMPLAUSIBLE = 2
    OTHER_PRESSURE = 3

    @property
    def explanation(self) -> str:
        return {
            Cuff.ACCEPTED: "it was taken",
            Cuff.NO_BEATS: "there are no clean beats just before it to compare it with",
            Cuff.IMPLAUSIBLE: "its pressures are out of range or out of order",
            Cuff.OTHER_PRESSURE: "it has none of the pressures that the model gives",
        }[self]


class Header(IntEnum):
    """The context stage's first words. A shift per average follows, then words per column."""

    SAMPLES = 0
    POSITIONS = 1
    SLOPES = 2
    FAINTEST = 3
    AVERAGES = 4


class Column(IntEnum):
    """How the context stage scales one column."""

    CENTRE = 0
    REACH = 1
    SHIFT = 2
    GAIN = 3


CONFIG = Struct(
    "estimator_config",
    "Fitted to one wearer.",
    ("window", "i4", (), "waveform samples in a beat"),
    ("has_context", "i4", (), "the context stage, and not the terms, makes the inputs"),
    ("lift", "i4", (FEATURE_COUNT,), "added to a feature that is not always positive"),
    ("pace", "i4", (), "a beat's length times its heart rate, once that has been shifted"),
    ("pace_shift", "i4", (), "right by this"),
    ("stride", "i4", (), "between the points at fixed times"),
    ("centre", "i4", (TERMS,), "each term's mean in training"),
    ("scale", "i2", (TERMS,), "from a term to an input"),
    ("rarity", "i2", (TERMS,), "from an input to a score, in floors of the covariance"),
    ("directions", "i2", (DIRECTIONS, TERMS), "along which scores vary in training"),
    ("clearest_step", "u2", (), "a step in height is flagged if it is clearer than this"),
    ("size_scatter", "u2", (), "how far the height strays from what the pressure explains"),
    ("size_per_pressure", "i2", (_PRESSURES,), "how the height follows each pressure"),
    ("usual", "u2", (_PRESSURES,), "the mean of the labels; 0 for a pressure that is not given"),
    ("base_width", "u2", (_PRESSURES,), "the interval's half-width at best"),
    ("novel_width", "u2", (_PRESSURES,), "and what is added at the familiar distance"),
    ("change_share", "u4", (), "and what is added, as a share of the change in pressure"),
)
STATE = Struct(
    "estimator_state",
    "What is carried from beat to beat. It is private to the estimator.",
    ("averages", "i4", (TERMS, 2), "the middle and the slow one of each term"),
    ("recent", "i4", (_PRESSURES,), "the mean of the network's last pressures"),
    ("fast", "i2", (TERMS,), "the fast average of each term, as an input"),
    ("heights", "i2", (BEFORE_STEP + AFTER_STEP,), "of the last clean beats, oldest first"),
    ("freshness", "u2", (), "full after a reading, and fading with each beat"),
    ("heights_held", "u2", (), "since the last reading"),
    ("beats", "u1", (), "clean ones since the gap"),
    ("poor_beats", "u1", (), "since the last clean one"),
    ("is_familiar", "u1", (), "the pulse has been close to training's since the gap"),
    ("has_stepped", "u1", (), "since the last reading"),
    ("knows_gain", "u2", (), "there has been a reading since the gap"),
    ("has_new_gain", "u2", (), "the reading in hand has changed the gain"),
)
CALIBRATION = Struct(
    "calibration",
    "What cuff readings have taught.",
    ("gain", "i2", (), "added to the logarithm of the pulse's size"),
    ("offset", "i2", (_PRESSURES,), "added to each pressure"),
    ("reading", "i2", (_PRESSURES,), "each pressure at the last reading, or 0"),
    ("spare", "i2", (), "0"),
)
ASSESSMENT = Struct(
    "assessment",
    "What is known of a beat before the network has run.",
    ("flags", "u2", (), "AUGPITN_FLAG_* bits"),
    ("distance", "u2", (), "from the pulses of training"),
    ("step_clarity", "u2", (), "of a step in height some beats ago, against the scatter"),
    ("freshness", "u2", (), "of the last reading"),
    ("beats", "u2", (), "clean ones since the gap"),
)
ESTIMATE = Struct(
    "estimate",
    "One beat's pressures, each with its 90% interval.",
    ("pressure", "i4", (_PRESSURES,), "0 for a poor beat, and for a pressure that is not given"),
    ("low", "i4", (_PRESSURES,), "the same"),
    ("high", "i4", (_PRESSURES,), "the same"),
    ("flags", "u4", (), "AUGPITN_FLAG_* bits"),
)


def coarse_term(octaves: float) -> int:
    return round(octaves * (1 << TERM_BITS) / COARSE_TERM)


def layout_header() -> dict[str, str]:
    return constants_header(
        "augpitn_estimator_layout",
        *(Term, Cuff, Header, Column, CONFIG, STATE, CALIBRATION, ASSESSMENT, ESTIMATE),
        per_mmhg=PER_MMHG,
        pressures=_PRESSURES,
        feature_count=FEATURE_COUNT,
        most_samples=MAX_WINDOW,
        scalars=SCALARS,
        points=POINTS,
        terms=TERMS,
        timescales=TIMESCALES,
        term_bits=TERM_BITS,
        coarse_term=COARSE_TERM,
        scale_bits=SCALE_BITS,
        rarity_bits=RARITY_BITS,
        per_sample=PER_SAMPLE,
        per_score=PER_SCORE,
        per_share=PER_SHARE,
        coarse_per_mmhg=COARSE_PER_MMHG,
        directions=DIRECTIONS,
        familiar=FAMILIAR * PER_SCORE,
        strange=STRANGE * PER_SCORE,
        before_step=BEFORE_STEP,
        heights=BEFORE_STEP + AFTER_STEP,
        smallest_step=coarse_term(log2(SMALLEST_STEP)),
        least_scatter=coarse_term(log2(LEAST_SCATTER)),
        longest_artefact=LONGEST_ARTEFACT,
        fresh_beats=FRESH_BEATS,
        fresh_saving=round(FRESH_SAVING * PER_SHARE),
        wider_if_flagged=round(WIDER_IF_FLAGGED * PER_SHARE),
        lowest_cuff_mmhg=CUFF_RANGE_MMHG[0],
        highest_cuff_mmhg=CUFF_RANGE_MMHG[1],
        header_words=len(Header),
        column_words=len(Column),
    )
