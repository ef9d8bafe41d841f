"""Proving anyone's network on a device, layer by layer."""

from contextlib import AbstractContextManager

from augpitn.compiler.c_library import CompiledModel
from augpitn.core.checks import Check
from augpitn.core.errors import DeviceError
from augpitn.core.progress import Progress, quiet
from augpitn.core.schema import Schema
from augpitn.firmware_bridge.network_device import PROBES, NetworkDevice
from augpitn.firmware_bridge.session import Greeting


class NetworkValidation(Schema):
    passed: bool
    device: str
    identity: str
    cases: int
    layers: int
    """Each is compared with the integer reference in every case."""
    first_difference: str | None
    error: str | None
    """Why the link failed, if it did."""
    checks: tuple[Check, ...]


def require_network(port: str, greeting: Greeting, model: CompiledModel) -> None:
    _require_steps(port, greeting, model)
    if greeting.checksum not in model.checksums.values():
        raise DeviceError(
            f"the weights on {port} are corrupt, or another model's: flash this model again"
        )


def check_network(
    connection: AbstractContextManager[NetworkDevice],
    description: str,
    model: CompiledModel,
    progress: Progress = quiet,
) -> NetworkValidation:
    """Other weights fail the link. The layers are still compared, to tell where they are."""
    error, difference, probed = None, None, []
    try:
        with connection as device:
            _require_steps(device.port, device.greeting, model)
            check, difference = device.probe(progress)
            probed.append(check)
            require_network(device.port, device.greeting, model)
    except DeviceError as failure:
        error = f"{failure}" + (f". The first to differ is {difference}" if difference else "")
    detail = error or f"model {model.identity}, constants intact"
    checks = (Check(name="link", passed=error is None, detail=detail), *probed)
    return NetworkValidation(
        passed=all(check.passed for check in checks),
        device=description,
        identity=model.identity,
        cases=PROBES if probed else 0,
        layers=len(model.network.steps),
        first_difference=difference,
        error=error,
        checks=checks,
    )


def _require_steps(port: str, greeting: Greeting, model: CompiledModel) -> None:
    if greeting.identity or int(greeting.shape, 16) != len(model.network.steps):
        raise DeviceError(f"{port} holds another model: flash this one")
