"""The `exactune` command, with one module for each subcommand."""

__all__: list[str] = []
