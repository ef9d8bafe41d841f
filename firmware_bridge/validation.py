"""The verdict on a device: exact against the integer reference, and close to float."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from augpitn.core.defaults import PARITY_MAX_MMHG, PARITY_RMSE_MMHG
from augpitn.core.schema import Schema
from augpitn.scoring.metrics import Score


@dataclass(frozen=True)
class Gate:
    """How far the device may be from float, on beats that are not flagged as saturated."""

    rmse_mmhg: float = PARITY_RMSE_MMHG
    max_mmhg: float = PARITY_MAX_MMHG


class Check(Schema):
    name: str
    passed: bool
    detail: str


class Validation(Schema):
    passed: bool
    device: str
    identity: str
    recording: str
    beats: int
    """Compared with the integer reference."""
    mismatched_beats: int
    flagged_beats: int
    parity_rmse_mmhg: float | None
    parity_max_mmhg: float | None
    first_difference: str | None
    accuracy: dict[str, Score]
    """Unflagged beats against the recording's own pressures, which training may have seen."""
    device_us_per_beat: float | None
    """The median, by the device's own timer."""
    retries: int
    replays: int
    error: str | None
    """Why the stream ended early, if it did."""
    checks: tuple[Check, ...]


def junit_xml(checks: Sequence[Check]) -> bytes:
    """One test case for each check."""
    failures = sum(not check.passed for check in checks)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="augpitn validate",
        tests=str(len(checks)),
        failures=str(failures),
        errors="0",
    )
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname="augpitn", name=check.name)
        # XML has no way to write most control characters, which a file name may hold.
        detail = "".join(c if c.isprintable() else "?" for c in check.detail)
        if check.passed:
            ElementTree.SubElement(case, "system-out").text = detail
        else:
            ElementTree.SubElement(case, "failure", message=detail)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
