"""A command's checks as a JUnit file, which tells CI the truth even if the command ends early."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from augpitn.core.checks import Check, unfinished
from augpitn.core.errors import AugpitnError
from augpitn.core.files import write_file
from augpitn.runs.layout import require_safe_output


@contextmanager
def failing_in(junit: Path | None, command: str, inputs: Sequence[Path]) -> Iterator[None]:
    """Until the checks are written, the file holds a failure, and not the last run's pass."""
    if junit:
        require_safe_output(junit, *inputs)
    write_junit(junit, command, [unfinished(command)])
    try:
        yield
    except (AugpitnError, OSError) as error:
        write_junit(junit, command, [unfinished(command, error)])
        raise


def write_junit(junit: Path | None, command: str, checks: Sequence[Check]) -> None:
    """One test case for each check."""
    if junit is None:
        return
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name=f"augpitn {command}",
        tests=str(len(checks)),
        failures=str(sum(not check.passed for check in checks)),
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
    write_file(junit, ElementTree.tostring(root, "utf-8", xml_declaration=True))
