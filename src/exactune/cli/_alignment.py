"""The command `exactune alignment`, which tunes an aligner's costs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from exactune._errors import InputError
from exactune._numbers import setting_as_text
from exactune.cli._choices import choice_option, choices
from exactune.cli._new_data import Applier
from exactune.cli._options import as_given_option, tuning_options
from exactune.cli._outputs import FASTA
from exactune.cli._values import parse_number, parse_range

if TYPE_CHECKING:
    from exactune.alignment import Aligner
    from exactune.alignment.internal import Export
    from exactune.cli._tuning import Tuning
    from exactune.geometry.internal import Range

_COSTS = {
    "open": "A gap of length k costs open + k * extend.  [default: 0:30]",
    "extend": "For each space in a gap.  [default: 0:5]",
    "open2": "With --extend2, a gap costs open2 + k * extend2 where that is less.",
    "extend2": "For each space of such a gap.",
    "end-open": "For gaps at the ends.  [default: as --open]",
    "end-extend": "For their spaces.  [default: as --extend]",
    "match": "With --matrix none, what a match earns.  [default: 0]",
    "mismatch": "With --matrix none.  [default: 1]",
    "transition": "Instead of --mismatch.  [default: 1]",
    "transversion": "Instead of --mismatch.  [default: 1]",
}
_TITLES = {"biopython": "Biopython", "needle": "EMBOSS needle", "blast": "BLAST", "wfa2": "WFA2"}


def _cost_options(command: Callable[..., int]) -> Callable[..., int]:
    for name, text in reversed(_COSTS.items()):
        click.option(f"--{name}", metavar="COST", help=text)(command)
    return command


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--pair", is_flag=True, help="List every optimal alignment of two plain sequences.")
@click.option(
    "--for",
    "mapper",
    type=click.Choice(["minimap2", "bwa", "wfa2"], case_sensitive=False),
    help="Tune this tool's whole costs against its presets, and print its options.",
)
@choice_option(
    "--matrix", metavar="NAME|FILE|none", help="By default BLOSUM62, or NUC.4.4 for DNA."
)
@_cost_options
@click.option(
    "--mode",
    type=click.Choice(["global", "local", "glocal"]),
    default="global",
    show_default=True,
    help="glocal aligns all of the first sequence to a part of the second.",
)
@click.option(
    "--ties",
    type=click.Choice(["worst", "best"]),
    default="worst",
    show_default=True,
    help="Which of the cheapest alignments is scored.",
)
@click.option(
    "--core",
    type=click.Choice(["all", "upper", "rf"]),
    default="all",
    show_default=True,
    help="The scored columns: all, upper case, or Stockholm's RF line.",
)
@click.option(
    "--per-family",
    type=int,
    default=10,
    show_default=True,
    metavar="N",
    help="Pairs to draw from each alignment.",
)
@click.option("--identity", metavar="LOW:HIGH", help="Only pairs this alike, from 0 to 1.")
@click.option("--seed", type=int, default=0, metavar="N", help="For drawing the pairs.")
@click.option(
    "--format", metavar="NAME", help="Such as fasta, a2m or phylip.  [default: by content]"
)
@click.option("--reference", metavar="FILE", help="The FASTA file that SAM or BAM reads refer to.")
@click.option(
    "--window",
    type=int,
    metavar="N",
    help="Cut long pairs into pieces of about N columns.  [default: 50 with --for]",
)
@as_given_option
@tuning_options
def alignment(
    tuning: Tuning,
    files: Sequence[str],
    pair: bool,
    mapper: str | None,
    matrix: Sequence[str | None],
    mode: str,
    ties: str,
    **options: Any,
) -> int:
    """Find the costs under which an aligner best reproduces the reference alignments in FILES.

    FILES hold multiple alignments, or reads with their true alignments as SAM, BAM or MAF.
    Each COST is a number, which fixes it, or LOW:HIGH, which tunes it. With --pair, FILES are two
    sequences, typed out or in FASTA files.
    """
    # Biopython is slow to load, and --help does not need it.
    from exactune._results import holding
    from exactune.alignment import read_pairs
    from exactune.alignment.internal import READ_WINDOW, aligner_definition, export_to
    from exactune.cli._regions import show_regions

    # What is left of the options is for the reader.
    costs = {name: options.pop(name) for name in (flag.replace("-", "_") for flag in _COSTS)}
    given: dict[str, Any] = {name: _cost(text, name) for name, text in costs.items() if text}
    given |= {"mode": mode, "ties": ties, "as_given": options["as_given"]}
    families = choices(partial(_aligner, mapper=mapper, **given), matrix=matrix)
    if pair:
        if mapper or options["reference"] or options["window"] is not None:
            raise InputError("--pair does not tune, so it takes no --for, --reference or --window")
        return show_regions(tuning.last_of(families, "--pair"), files, tuning)
    if mapper:
        tuning = replace(tuning, default_steps=dict.fromkeys(costs, Fraction(1)))
        if options["window"] is None:
            options["window"] = READ_WINDOW
    if options["identity"] is not None:
        options["identity"] = parse_range(options["identity"], "--identity")
    pairs = read_pairs(files, **options)
    families = {
        name: holding(each, aligner_definition(each).for_examples(pairs))
        for name, each in families.items()
    }
    summary = tuning.run(families, pairs)
    definition = aligner_definition(family := families[summary.choice])
    exports = {}
    if summary.result is not None and summary.status in ("optimal", "gap"):
        with tuning.delivery.extra("the code for other aligners"):
            exports = export_to(
                definition.usual_tools(),
                summary.result,
                pairs,
                summary.advised,
                time_limit=tuning.time_limit,
                n_jobs=tuning.jobs,
            )
    facts = {
        "matrix": family.matrix,
        **pairs.reading.facts,
        "exports": {
            tool: vars(each) | {"accuracy": None if each.accuracy is None else float(each.accuracy)}
            for tool, each in exports.items()
        },
    }
    appendix = "\n\n".join(_paste(_TITLES.get(tool, tool), each) for tool, each in exports.items())
    notes = [*pairs.reading.notes, *definition.description(pairs)]
    if baselines := definition.baselines():
        settings = (f"{name} is {setting_as_text(each)}" for name, each in baselines.items())
        notes.append(f"Baselines, with the other costs as above: {'; '.join(settings)}")
    return tuning.show(summary, notes, facts, appendix)


def _aligner(matrix: str | None, mapper: str | None, **options: Any) -> Aligner:
    """Return the family for the options. Costs for letters, or a mapper, replace the matrix."""
    from exactune.alignment import Aligner

    if matrix is None:
        has_letter_costs = options.keys() & {"match", "mismatch", "transition", "transversion"}
        matrix = "none" if mapper or has_letter_costs else "auto"
    options["matrix"] = None if matrix.lower() == "none" else matrix
    return Aligner.for_tool(mapper, **options) if mapper else Aligner(**options)


def _cost(text: str, name: str) -> Fraction | Range | None:
    """Parse a number or a range. "none" takes away the second piece that --for would give a gap."""
    if name in ("open2", "extend2") and text.lower() == "none":
        return None
    flag = f"--{name.replace('_', '-')}"
    is_range = re.search(r":|\d *(-|,|\.\.) *\d", text)
    return parse_range(text, flag) if is_range else parse_number(text, flag)


def _paste(tool: str, export: Export) -> str:
    """Return a tool's code under a heading, or the reason why it has none."""
    from exactune.cli._summary import percent

    if export.code is None:
        return f"{tool} cannot express this: {export.note}."
    note = f" ({export.note})" if export.note else ""
    promise = "" if export.accuracy is None else f", accuracy {percent(export.accuracy)} or more"
    return f"For {tool}{note}{promise}:\n\n{export.code}"


def applier() -> Applier:
    from exactune.cli._new_sequences import align

    return Applier(FASTA, align)
