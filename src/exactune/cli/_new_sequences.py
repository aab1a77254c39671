"""`exactune apply` for alignment: aligning new sequences under saved costs."""

from pathlib import Path

from exactune._errors import InputError, located
from exactune._numbers import Setting
from exactune.alignment.internal import AlignerDefinition, read_sequences
from exactune.cli._new_data import NewData


def align(family: AlignerDefinition, setting: Setting, data: NewData) -> str:
    """Return, as FASTA, the first sequence of the files aligned with each of the others."""
    records = [record for file in data.files for record in read_sequences(Path(file))]
    if len(records) < 2:
        raise InputError("aligning takes at least two sequences")
    (first_name, first), *others = records
    lines = []
    for name, sequence in others:
        with located(f"records {first_name!r} and {name!r}"):
            rows = family.apply((first, sequence), setting)
        for title, row, start in zip((first_name, name), rows, rows.starts, strict=True):
            lines += [f">{title} from {start + 1}" if any(rows.starts) else f">{title}", row]
    return "".join(f"{line}\n" for line in lines)
