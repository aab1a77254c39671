"""The command `exactune apply`, which runs a saved result on new data.

It loads the result, picks the setting that --use names, and prints or writes the output. The
result's family reads the files, so the options here are those of all families together. A family
refuses the ones that it has no use for.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from exactune._api import load
from exactune._errors import located
from exactune._io import TABLE_ENDINGS
from exactune._numbers import setting_as_text
from exactune._results import (
    apply_to_files,
    chosen_setting,
    in_a_sentence,
    output_endings,
    record_of,
)
from exactune._text import write_bytes, write_text
from exactune.cli._options import (
    key_option,
    list_option,
    option,
    option_group,
    output_option,
    run_column_options,
    table_options,
)
from exactune.cli._outputs import FASTA, TREC_RUN, check_ending, check_outputs
from exactune.cli._printing import print_answer, print_note
from exactune.cli._values import named_file

_ENDINGS = TABLE_ENDINGS + FASTA + TREC_RUN
_BUYERS_COLUMNS = [f"--{role} COLUMN" for role in ("buyer", "quantity", "price", "item", "value")]
_BUYERS_USAGES = ["--values total|marginal", "--form wide|long|survey", *_BUYERS_COLUMNS]


@click.command()
@click.argument("result_file", type=click.Path(path_type=Path))
@click.argument("files", nargs=-1, required=True)
@option("--use NAME", "advised, optimum, stable, or a baseline's name.  [default: advised]")
@option("--clusters K", "How many, unless a threshold was tuned.", type=click.IntRange(min=1))
@list_option("--columns A,B,...", "Those to read.")
@click.option(
    "--group", "--market", metavar="COLUMN", help='Treat each of its values apart; "" for none.'
)
@option_group(*(option(usage, "For buyers.") for usage in _BUYERS_USAGES))
@run_column_options
@option("--list COLUMN", "The name of each candidate's list.")
@key_option
@table_options
@output_option("--out", _ENDINGS, "Write here: .csv, .tsv, .xlsx or .parquet; FASTA; or a run.")
def apply(
    result_file: Path, files: Sequence[str], use: str | None, out: Path | None, **options: Any
) -> int:
    """Run the algorithm in RESULT_FILE on the new data in FILES.

    Points get their clusters, buyers their purchases, predictions their classes and candidates
    their ranks, as a table. In FASTA files, the first sequence is aligned to each of the others.
    Search runs, each NAME=FILE, become one TREC run, or a table if --out names one.

    Columns and forms are read as in tuning, unless an option says otherwise. Weights are ignored.
    """
    check_outputs(click.get_current_context())
    result, ending = load(result_file), out.suffix.lower() if out else ""
    if out:
        with located(f"--out {out}"):
            check_ending(out, output_endings(result))
    with located("--use"):
        setting = chosen_setting(result, use)
    # An empty --group is given too: it means no groups.
    given = {name: value for name, value in options.items() if value or value == ""}
    output, notes = apply_to_files(result, setting, list(map(named_file, files)), ending, **given)
    for note in notes:
        click.echo(note, err=True)
    if out is None:
        print_answer(output if isinstance(output, str) else output.as_text(), end="")
    elif isinstance(output, str):
        write_text(out, output)
    else:
        write_bytes(out, output.as_file(ending))

    # Only a result that an earlier release stored can have advice that is not its default.
    name, advised = record_of(result).setting_to_use()
    if use is None and advised != setting:
        print_note(
            f"this used the optimum, but the advice is {in_a_sentence(name)}, "
            f"{setting_as_text(advised)}; pass --use advised for that"
        )
    return 0
