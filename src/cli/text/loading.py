"""What `load` has done, as text."""

from augpitn.firmware_bridge.loading import Loaded


def print_loaded(loaded: Loaded) -> None:
    print(
        f"Loaded {loaded.model_bytes:,} bytes: {loaded.port} now reports model "
        f"{loaded.identity}, with no calibration."
    )
