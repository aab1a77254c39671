"""The family `Rescoring`, with a file for each of a family's roles."""
