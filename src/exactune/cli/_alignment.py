"""`exactune alignment`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import click

from exactune._numbers import setting_as_text
from exactune.cli._choices import choice_option, choices
from exactune.cli._new_data import Applier
from exactune.cli._options import tuning_options
from exactune.cli._outputs import FASTA
from exactune.cli._values import parse_number, parse_range

if TYPE_CHECKING:
    from exactune.alignment.internal import AlignerDefinition, Export, Sample
    from exactune.cli._tuning import Tuning
    from exactune.geometry.internal import Range

_COSTS = {
    "open": "A gap of length k costs open + k * extend.  [default: 0:30]",
    "extend": "For each space in a gap.  [default: 0:5]",
    "end-open": "For gaps at the ends.  [default: as --open]",
    "end-extend": "For their spaces.  [default: as --extend]",
    "match": "With --matrix none, what a match earns.  [default: 0]",
    "mismatch": "With --matrix none.  [default: 1]",
    "transition": "Instead of --mismatch.  [default: 1]",
    "transversion": "Instead of --mismatch.  [default: 1]",
}
_TOOLS = {"biopython": "Biopython", "parasail": "parasail", "needle": "EMBOSS needle"}


def _cost_options(command: Callable[..., int]) -> Callable[..., int]:
    for name, text in reversed(_COSTS.items()):
        click.option(f"--{name}", metavar="COST", help=text)(command)
    return command


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--pair", is_flag=True, help="List every optimal alignment of two plain sequences.")
@choice_option(
    "--matrix", metavar="NAME|FILE|none", help="By default BLOSUM62, or NUC.4.4 for DNA."
)
@_cost_options
@click.option("--mode", type=click.Choice(["global", "local"]), default="global", show_default=True)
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
@tuning_options
def alignment(
    tuning: Tuning,
    files: Sequence[str],
    pair: bool,
    matrix: Sequence[str | None],
    mode: str,
    ties: str,
    core: str,
    per_family: int,
    identity: str | None,
    seed: int,
    format: str | None,
    **costs: str | None,
) -> int:
    """Find the costs under which an aligner best reproduces the reference alignments in FILES.

    Each COST is a number, which fixes it, or LOW:HIGH, which tunes it. With --pair, FILES are two
    sequences, typed out or in FASTA files.
    """
    # Biopython is slow to load, and --help does not need it.
    from exactune.alignment import Aligner, export
    from exactune.alignment.internal import aligner_definition, draw_sample
    from exactune.cli._regions import show_regions
    from exactune.results import holding

    given: dict[str, Any] = {name: _cost(text, name) for name, text in costs.items() if text}
    has_letter_costs = given.keys() & {"match", "mismatch", "transition", "transversion"}

    def aligner(matrix: str | None) -> Aligner:
        if matrix is None:
            matrix = "none" if has_letter_costs else "auto"
        return Aligner(None if matrix.lower() == "none" else matrix, mode=mode, ties=ties, **given)

    families = choices(aligner, matrix=matrix)
    if pair:
        return show_regions(tuning.last_of(families, "--pair"), files, tuning)

    wanted = None if identity is None else parse_range(identity, "--identity")
    sample = draw_sample(files, per_family, wanted, core, seed, format)
    families = {
        name: holding(each, aligner_definition(each).for_examples(sample.pairs))
        for name, each in families.items()
    }
    summary = tuning.run(families, sample.pairs)
    definition = aligner_definition(family := families[summary.choice])
    exports = {}
    if summary.result is not None and summary.status in ("optimal", "gap"):
        with tuning.delivery.extra("the code for other aligners"):
            exports = export(
                summary.result,
                sample.pairs,
                params=summary.advised,
                time_limit=tuning.time_limit,
                n_jobs=tuning.jobs,
            )
    facts = {
        "matrix": family.matrix,
        "pairs": len(sample.pairs),
        "unscored_pairs": sample.unscored_pairs,
        "exports": {
            tool: vars(each) | {"accuracy": None if each.accuracy is None else float(each.accuracy)}
            for tool, each in exports.items()
        },
    }
    appendix = "\n\n".join(_paste(_TOOLS[tool], each) for tool, each in exports.items())
    return tuning.show(summary, _notes(definition, sample, core), facts, appendix)


def _cost(text: str, name: str) -> Fraction | Range:
    flag = f"--{name.replace('_', '-')}"
    is_range = re.search(r":|\d *(-|,|\.\.) *\d", text)
    return parse_range(text, flag) if is_range else parse_number(text, flag)


def _notes(definition: AlignerDefinition, sample: Sample, core: str) -> list[str]:
    families = len({pair.group for pair in sample.pairs})
    notes = [f"Pairs: {len(sample.pairs)}; families: {families}", *sample.doubts()]
    if sample.a2m_families:
        notes.append(f"Families read as A2M, whose lower case is not scored: {sample.a2m_families}")
    if core == "all" and not sample.a2m_families and sample.has_both_cases:
        notes.append(
            "Some letters are lower case; if that marks unreliable columns, pass --core upper"
        )
    notes += definition.description(sample.pairs)
    if baselines := definition.baselines():
        settings = (f"{name} is {setting_as_text(each)}" for name, each in baselines.items())
        notes.append(f"Baselines, with the other costs as above: {'; '.join(settings)}")
    return notes


def _paste(tool: str, export: Export) -> str:
    from exactune.cli._summary import percent

    if export.code is None:
        return f"{tool} cannot express this: {export.note}."
    note = f" ({export.note})" if export.note else ""
    promise = "" if export.accuracy is None else f", accuracy {percent(export.accuracy)} or more"
    return f"For {tool}{note}{promise}:\n\n{export.code}"


def applier() -> Applier:
    from exactune.cli._new_sequences import align

    return Applier(FASTA, align)
