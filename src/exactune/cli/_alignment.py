"""The command `exactune alignment`, which tunes an aligner's costs on reference alignments.

With --pair it tunes nothing, and lists two sequences' alignments that some costs make optimal.
"""

import os
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import click
from Bio.Seq import Seq

from exactune._api import partition
from exactune._errors import InputError
from exactune._results import role_of
from exactune.alignment import Aligner, read_pairs, read_sequences
from exactune.cli._options import as_given_option, choice_option, choices, option, option_group
from exactune.cli._printing import print_answer
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import comma_list, named_file, parse_number, parse_range
from exactune.geometry.internal import Range, distinct_names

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
_READ_MAPPERS = ("minimap2", "bwa", "wfa2")
# Pieces of this many columns are quick to tune on, and long enough to hold what is ambiguous.
_READ_WINDOW = 50


@click.command()
@click.argument("files", nargs=-1, required=True)
@option("--pair", "List every optimal alignment of two plain sequences, the largest region first.")
@choice_option("--matrix NAME|FILE|none", "By default BLOSUM62, or NUC.4.4 for DNA.")
@choice_option(
    "--terms classes|pairs|NAME=MATRIX,...|none", "Further matrices, each with a tuned weight."
)
@option_group(*(option(f"--{name} COST", text) for name, text in _COSTS.items()))
@option(
    "--mode global|local|glocal",
    "glocal aligns all of the first sequence to a part of the second.",
    default="global",
)
@option("--ties worst|best", "Which of the cheapest alignments is scored.", default="worst")
@option("--core all|upper|rf", "Score all columns, upper case, or Stockholm's RF.", default="all")
@option("--per-family N", "Pairs to draw from each alignment.", default=10)
@option("--identity LOW:HIGH", "Only pairs this alike, from 0 to 1.", parse_range)
@option("--seed N", "For drawing the pairs.", default=0)
@option(
    "--format NAME",
    "fasta, a2m, stockholm, clustal, msf, nexus, pir, phylip, phylip-relaxed, phylip-sequential, "
    "sam, bam or maf.  [default: by content]",
)
@option("--reference FILE", "The FASTA file that SAM or BAM reads refer to.")
@option("--window N", "Cut pairs into pieces of N columns.  [default: 50 for a mapper]", type=int)
@as_given_option
@tuner_options
def alignment(
    tuner: Tuner,
    files: Sequence[str],
    pair: bool,
    matrix: Sequence[str | None],
    terms: Sequence[str | None],
    mode: str,
    ties: str,
    **reading: Any,
) -> int:
    """Find the costs under which an aligner best reproduces the reference alignments in FILES.

    FILES hold multiple alignments, or reads with their true alignments as SAM, BAM or MAF.
    Each COST is a number, which fixes it, or LOW:HIGH, which tunes it. With --pair, FILES are two
    sequences, typed out or in FASTA files.

    --for takes biopython, parasail, needle, blast or matrix. It also takes the read mappers
    minimap2, bwa and wfa2, and then tunes that tool's whole costs against its presets.
    """
    # `reading` arrives with the costs too. Without them, it is the options of `read_pairs`.
    texts = {name: reading.pop(name) for name in (flag.replace("-", "_") for flag in _COSTS)}
    costs: dict[str, Any] = {name: _cost(text, name) for name, text in texts.items() if text}
    aligner = partial(
        _aligner, tuner.tool, mode=mode, ties=ties, as_given=reading["as_given"], **costs
    )
    if pair:
        if tuner.tool or reading["reference"] or reading["window"] is not None:
            raise InputError("--pair does not tune, so it takes no --for, --reference or --window")
        # Options may be repeated to compare, but --pair uses only the last choice.
        last = tuner.last_of(choices(dict, matrix=matrix, terms=terms), "--pair")
        return _show_regions(tuner, partial(aligner, **last), files)
    families = choices(aligner, matrix=matrix, terms=terms)
    if tuner.tool in _READ_MAPPERS and reading["window"] is None:
        reading["window"] = _READ_WINDOW
    return tuner.show(tuner.run(families, read_pairs(files, **reading)))


def _aligner(tool: str | None, matrix: str | None, terms: str | None, **options: Any) -> Aligner:
    """Return the family for the options. Costs for letters take the place of the default matrix."""
    if terms is not None and terms.lower() != "none":
        options["terms"] = terms.lower() if terms.lower() in ("classes", "pairs") else _terms(terms)
    if matrix is not None:
        options["matrix"] = None if matrix.lower() == "none" else matrix
    elif options.keys() & {"match", "mismatch", "transition", "transversion"}:
        options["matrix"] = None
    return Aligner.for_tool(tool, **options) if tool else Aligner(**options)


def _terms(text: str) -> dict[str, str]:
    """Parse a list of NAME=MATRIX. A bare matrix or file gives the term its own name."""
    named = [(name or path.stem, str(path)) for name, path in map(named_file, comma_list(text))]
    distinct_names([name for name, _ in named], "--terms")
    return dict(named)


def _show_regions(tuner: Tuner, aligner: Callable[..., Aligner], arguments: Sequence[str]) -> int:
    """Print every alignment of two sequences that some choice of costs makes optimal."""
    family = aligner()
    if tuner.baseline or tuner.step or tuner.time_limit or tuner.gap or tuner.save:
        raise InputError(
            "--pair does not tune, so it takes no --baseline, --step, --gap, --time-limit or --save"
        )
    pairs = read_sequences(map(_letters_or_path, arguments))
    # The first sequence is paired with each of the others.
    if len(pairs) > 1:
        raise InputError(f"--pair needs exactly two sequences, but there are {len(pairs) + 1}")
    options = tuner.options(family)
    if tuner.at:
        # A cost's range is replaced, since --at may lie outside it. A term's can only be narrowed.
        fixed = {name: (x, x) for name, x in tuner.setting_at(family).items()}
        family = aligner(**{n: x for n, x in fixed.items() if n.replace("_", "-") in _COSTS})
        options["limits"] = fixed
    regions = partition(
        family, pairs, **{name: options[name] for name in ("limits", "memory_limit", "method")}
    )
    describe = role_of(family, "_presentation", "describe_regions")
    with tuner.output():
        print_answer(describe(family, pairs, regions, as_json=tuner.as_json))
    if tuner.report:
        with tuner.output("there is no report"):
            regions.report(tuner.report)
    return tuner.finish()


def _letters_or_path(argument: str) -> Seq | str:
    is_typed = re.fullmatch(r"[A-Za-z*-]*", argument) and not os.path.exists(argument)
    return Seq(argument) if is_typed else argument


def _cost(text: str, name: str) -> Fraction | Range | None:
    """Parse a number or a range. "none" takes away the second piece that --for would give a gap."""
    if name in ("open2", "extend2") and text.lower() == "none":
        return None
    flag = f"--{name.replace('_', '-')}"
    is_range = re.search(r":|\d *(-|,|\.\.) *\d", text)
    return parse_range(text, flag) if is_range else parse_number(text, flag)
