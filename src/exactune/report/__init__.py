"""Pictures and pages, which `Result` and `Partition` offer as methods."""

__all__: list[str] = []
