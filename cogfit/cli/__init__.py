"""The command line."""

from cogfit.cli.commands import app, main

__all__ = ["app", "main"]
