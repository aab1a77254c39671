"""Pictures and pages, which `Result` and `Partition` offer as methods."""
