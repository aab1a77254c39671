"""Runs the command for `python -m exactune`."""

from exactune.cli._main import main

main()
