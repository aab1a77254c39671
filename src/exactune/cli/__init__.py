"""The `exactune` command, with one module for each subcommand."""

from exactune.cli._main import main

__all__ = ["main"]
