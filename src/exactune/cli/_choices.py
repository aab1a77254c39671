"""Options that may be repeated, to compare their values."""

from exactune.cli._options import choice_option, choices

__all__ = ["choice_option", "choices"]
