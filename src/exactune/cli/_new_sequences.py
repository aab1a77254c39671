"""`exactune apply` for alignment: aligning new sequences under saved costs."""

from exactune._errors import located
from exactune._numbers import Setting
from exactune.alignment import read_sequences
from exactune.alignment.internal import AlignerDefinition
from exactune.cli._new_data import NewData, tell


def align(family: AlignerDefinition, setting: Setting, data: NewData) -> str:
    """Return, as FASTA, the first sequence of the files aligned with each of the others."""
    pairs, lines = read_sequences(data.files), []
    first_name, *names = pairs.reading.facts["names"]
    for name, pair in zip(names, pairs, strict=True):
        with located(f"records {first_name!r} and {name!r}"):
            rows = family.apply(pair, setting)
        for title, row, start in zip((first_name, name), rows, rows.starts, strict=True):
            lines += [f">{title} from {start + 1}" if any(rows.starts) else f">{title}", row]
    tell(list(pairs.reading.notes))
    return "".join(f"{line}\n" for line in lines)
