"""`augpitn doctor`."""

from augpitn.cli import options
from augpitn.cli.output import fail, print_json, print_table
from augpitn.core.errors import ToolchainError


def doctor(json: options.Json = False) -> None:
    """Say what is missing, and how to get it."""
    from augpitn.doctor import examine

    findings = examine()
    if json:
        print_json({"findings": findings})
    else:
        rows = [(f.name, f.purpose, f.found or f"missing: {f.remedy}") for f in findings]
        print_table(("what", "for", "state"), rows, text_columns=3)
    if broken := [finding.name for finding in findings if finding.required and not finding.found]:
        fail(ToolchainError(f"augpitn cannot work without {', '.join(broken)}"), json_printed=json)
