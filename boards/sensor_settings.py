"""The `[sensor]` table of a board's description."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from augpitn.core.schema import Schema
from augpitn.frontend.sensors import max30009 as chip


class SensorSettings(Schema):
    part: Literal["max30009"]
    sck: str = ""
    mosi: str = ""
    miso: str = ""
    cs: str = ""
    rate_hz: Annotated[float, Field(ge=chip.LOWEST_RATE_HZ, le=chip.HIGHEST_RATE_HZ)] = 125
    stimulus_hz: Annotated[int, Field(ge=chip.LOWEST_STIMULUS_HZ, le=chip.HIGHEST_STIMULUS_HZ)] = (
        50_000
    )
    current_ua: float = 32
    """RMS. The default is half of what the maker allows at any frequency."""
    gain: int = 10

    @model_validator(mode="after")
    def _within_the_makers_limits(self) -> Self:
        for name, choices in (("current_ua", chip.CURRENTS_UA), ("gain", chip.GAINS)):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}")
        if self.stimulus_hz < (lowest_hz := chip.lowest_safe_hz(self.current_ua)):
            raise ValueError(
                f"for the wearer's safety, the maker allows {self.current_ua:g} µA only from "
                f"{lowest_hz} Hz: lower current_ua, or raise stimulus_hz"
            )
        return self

    @property
    def pins(self) -> dict[str, str]:
        return {"sck": self.sck, "mosi": self.mosi, "miso": self.miso, "cs": self.cs}

    @property
    def macros(self) -> dict[str, int]:
        return {
            "sensor_rate_millihz": round(1000 * self.rate_hz),
            "sensor_stimulus_hz": self.stimulus_hz,
            "sensor_current": chip.CURRENTS_UA.index(self.current_ua),
            "sensor_gain": chip.GAINS.index(self.gain),
        }
