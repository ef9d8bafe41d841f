"""The sensor port of the device library, and the drivers on it."""
