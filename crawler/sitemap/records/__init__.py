"""Turning a user's list or table into entries, for `build`."""
