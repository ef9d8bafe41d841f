"""Errors, safe file writing, and the data that crosses folders."""
