"""`exactune apply`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from exactune._errors import InputError, listing, located
from exactune._io import MARK_NAMES, TABLE_ENDINGS
from exactune._numbers import Setting, setting_as_text
from exactune._text import write_bytes, write_text
from exactune.cli._commands import COMMANDS, module_of
from exactune.cli._new_data import Applier, NewData
from exactune.cli._options import (
    as_given_option,
    decimal_option,
    key_option,
    output_option,
    run_column_options,
    sheet_option,
)
from exactune.cli._outputs import FASTA, TREC_RUN, check_ending
from exactune.cli._printing import print_answer, print_note
from exactune.cli._values import comma_list

if TYPE_CHECKING:
    from exactune._results import Record

# How the tables and the advice speak of the setting that --baseline gave.
_WORDS_FOR_YOURS = ("present prices", "your present setting")
_ADVISED = "advised"


@click.command()
@click.argument("result_file", type=click.Path(path_type=Path))
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--use",
    metavar="NAME",
    help="The setting: advised, optimum, stable, or a baseline's name.  [default: optimum]",
)
@click.option(
    "--clusters",
    type=click.IntRange(min=1),
    metavar="K",
    help="How many, unless a threshold was tuned.",
)
@click.option("--columns", metavar="A,B,...", help="Those to read.  [default: as in tuning]")
@click.option(
    "--values",
    type=click.Choice(["total", "marginal"]),
    help="For buyers.  [default: as in tuning]",
)
@click.option(
    "--form",
    type=click.Choice(["wide", "long", "survey"]),
    help="For buyers.  [default: as in tuning]",
)
@click.option(
    "--group",
    "--market",
    metavar="COLUMN",
    help="Treat each of its values apart.  [default: as in tuning]",
)
@run_column_options
@key_option
@sheet_option
@decimal_option
@as_given_option
@output_option(
    "--out",
    TABLE_ENDINGS + FASTA + TREC_RUN,
    "Write here: .csv, .tsv, .xlsx or .parquet; FASTA; or a run.",
)
def apply(
    result_file: Path,
    files: Sequence[str],
    use: str | None,
    clusters: int | None,
    columns: str | None,
    values: str | None,
    form: str | None,
    group: str | None,
    key: str | None,
    sheet: str | None,
    decimal: str | None,
    as_given: bool,
    out: Path | None,
    **titles: Sequence[str],
) -> int:
    """Run the algorithm in RESULT_FILE on the new data in FILES.

    Points get their clusters, buyers their purchases, and predictions their classes, as a table. In
    FASTA files, the first sequence is aligned to each of the others.
    Search runs, each NAME=FILE, become one TREC run, or a table if --out names one.
    """
    # These are slow to load, and --help does not need them.
    from exactune._api import load
    from exactune._results import record_of

    record = record_of(result := load(result_file))
    if not any(record.definition.name in each.families for each in COMMANDS.values()):
        from exactune._results import apply_to_files, chosen_setting, output_endings
        from exactune.cli._values import named_file

        if out:
            with located(f"--out {out}"):
                check_ending(out, output_endings(result))
        given = {"clusters": clusters, "columns": comma_list(columns or ""), "values": values}
        given |= {"form": form, "key": key, "sheet": sheet, "decimal": decimal}
        given = {n: x for n, x in (given | {"as_given": as_given} | titles).items() if x}
        given |= {} if group is None else {"group": group}
        ending, named = out.suffix.lower() if out else "", list(map(named_file, files))
        done = apply_to_files(result, chosen_setting(result, use), named, ending, **given)
        for note in done.notes:
            click.echo(note, err=True)
        if out is None:
            text = done.output if isinstance(done.output, str) else done.output.as_text()
            print_answer(text, end="")
        elif isinstance(done.output, str):
            write_text(out, done.output)
        else:
            write_bytes(out, done.output.as_file(ending))
        _tell_of_the_advice(record, use)
        return 0
    applier = _applier(record.definition.name)
    if clusters and not applier.takes_clusters:
        raise InputError("this result does not cluster; leave out --clusters")
    if out:
        with located(f"--out {out}"):
            check_ending(out, applier.endings)
    tuned = record.reading
    data = NewData(
        files,
        clusters,
        comma_list(columns or ""),
        values or tuned.get("values"),
        form,
        (tuned.get("group") or tuned.get("market")) if group is None else group or None,
        bool(group),
        sheet,
        # A result holds either the mark or its name.
        decimal or MARK_NAMES.get(tuned.get("decimal", ""), tuned.get("decimal")),
        as_given,
        tuned,
        titles,
        out.suffix.lower() if out else "",
        key,
        result,
    )
    answer = applier.run(record.definition, _chosen(record, use), data)
    if out is None:
        print_answer(answer if isinstance(answer, str) else answer.as_text(), end="")
    elif isinstance(answer, str):
        write_text(out, answer)
    else:
        write_bytes(out, answer.as_file(data.ending))
    _tell_of_the_advice(record, use)
    return 0


def _chosen(record: Record, use: str | None) -> Setting:
    # A baseline that is itself called "advised" keeps its name.
    settings = {_ADVISED: record.setting_to_use()[1], **record.named_settings()}
    if use in _WORDS_FOR_YOURS and use not in settings:
        use = "baseline"
    if (name := "optimum" if use is None else use) not in settings:
        hint = "; tune with --validate to save a stable setting" if name == "stable" else ""
        raise InputError(f"--use takes one of {listing(settings)}, not {name!r}{hint}")
    return settings[name]


def _tell_of_the_advice(record: Record, use: str | None) -> None:
    from exactune._results import in_a_sentence

    name, setting = record.setting_to_use()
    if use is None and setting != record.answer.setting:
        print_note(
            f"this used the optimum, but the advice is {in_a_sentence(name)}, "
            f"{setting_as_text(setting)}; pass --use advised for that"
        )
    elif use == _ADVISED and not record.advised:
        print_note("this used the optimum, since no advice was saved; tune with --validate for one")


def _applier(family_name: str) -> Applier:
    for command, entry in COMMANDS.items():
        if family_name in entry.families:
            applier: Applier = module_of(command).applier()
            return applier
    raise InputError("this result belongs to a function of yours, which only Python can run")
