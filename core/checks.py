"""One line of a verdict, from `validate` or `evaluate`."""

from augpitn.core.schema import Schema


class Check(Schema):
    name: str
    passed: bool
    detail: str


def unfinished(command: str, cause: object = "it was interrupted before it could finish") -> Check:
    return Check(name=command, passed=False, detail=str(cause))
