"""The C compiler driver, and C sources in memory."""
