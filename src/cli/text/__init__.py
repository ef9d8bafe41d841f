"""The API's results as text, with a module for each kind of result."""
