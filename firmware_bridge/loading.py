"""Sending a person's model to a firmware that is already running."""

from augpitn.core.errors import DeviceError
from augpitn.core.progress import Progress, quiet
from augpitn.core.schema import Schema
from augpitn.export.link_constants import Ability, Message
from augpitn.export.model_file import ModelFile, Status
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.device import require_model
from augpitn.firmware_bridge.protocol import message


class Loaded(Schema):
    port: str
    identity: str
    """As the device has read it back from its flash."""
    replaced: str | None
    """The identity of the model that it held before."""
    model_bytes: int
    retries: int


def load_model(connection: Connection, file: ModelFile, progress: Progress = quiet) -> Loaded:
    """Whatever goes wrong, the device keeps the old model or has the new one."""
    port, before = connection.port, connection.greeting
    if Ability.LOADING not in before.abilities:
        raise DeviceError(f"the firmware on {port} was built without loading: flash this run")
    if before.shape != file.shape:
        raise DeviceError(f"{port} cannot take the model: {Status.WRONG_SHAPE.explanation}")
    reply = connection.transact(
        message(Message.LOAD, file.content), lambda _, fraction: progress("Loading", fraction)
    )
    if status := Status(int.from_bytes(reply, "little")):
        raise DeviceError(f"{port} refused the model: {status.explanation}")
    connection.greet()
    require_model(port, connection.greeting, file)
    return Loaded(
        port=port,
        identity=file.identity,
        replaced=before.identity,
        model_bytes=len(file.content),
        retries=connection.retries,
    )
