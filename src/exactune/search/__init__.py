"""What a family must provide, and the searches over examples. Nothing here names a family."""

__all__: list[str] = []
