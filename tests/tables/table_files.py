"""A table as any reader opens it."""

from exactune._io import ReadOptions, Source


def read_table(path, **options):
    return Source.open(path, ReadOptions(**options)).table
