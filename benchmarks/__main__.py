"""Print the benchmark tables as Markdown: `python -m benchmarks [SECTION ...]`."""

import re
from pathlib import Path

import click

from benchmarks import (
    advice,
    alignment,
    annealing,
    any_time,
    cells,
    classification,
    clustering,
    clustering_new_data,
    custom,
    deduplication,
    doors,
    it_ends,
    long_runs,
    output_sensitivity,
    price_advice,
    price_lists,
    pricing,
    ranking,
    reading,
    reads,
    records,
    requirements,
    rescoring,
)
from benchmarks.measure import DATA, as_markdown, print_table

SECTIONS = {
    "clustering-speed": clustering.speed,
    "clustering-optuna": clustering.against_optuna,
    "clustering-families": clustering.other_families,
    "clustering-plain": clustering.plain_runs,
    "clustering-new-data": clustering_new_data.gains,
    "deduplication": deduplication.on_febrl,
    "deduplication-million": deduplication.a_million,
    "records-optuna": records.against_optuna,
    "records-new-data": records.on_new_records,
    "neighbours-million": records.a_million_connected,
    "neighbours-thresholds": records.thresholds_by_size,
    "alignment-speed": alignment.speed,
    "alignment-optuna": alignment.against_optuna,
    "alignment-classes": alignment.gain_of_classes,
    "alignment-reads": reads.for_minimap2,
    "pricing-speed": pricing.speed,
    "pricing-rivals": pricing.against_rivals,
    "pricing-evolution": pricing.against_evolution,
    "pricing-advice": price_advice.on_new_buyers,
    "pricing-bundles": price_lists.bundles,
    "pricing-allowances": price_lists.allowances,
    "reading": reading.speed,
    "ranking-speed": ranking.speed,
    "ranking-growth": ranking.growth,
    "rescoring-speed": rescoring.speed,
    "rescoring-growth": rescoring.growth,
    "classification-speed": classification.speed,
    "classification-growth": classification.growth,
    "requirements": requirements.on_new_data,
    "advice": advice.on_new_data,
    "advice-maps": advice.from_maps,
    "advice-noise": advice.on_noise,
    "advice-errors": advice.errors,
    "advice-time": advice.times,
    "doors": doors.every_door,
    "traced-speed": custom.speed,
    "traced-rivals": custom.against_rivals,
    "any-time": any_time.against_rivals,
    "it-ends": it_ends.by_default,
    "annealing": annealing.against_peers,
    "annealing-folds": annealing.on_training_folds,
    "annealing-growth": annealing.growth,
    "stopping": long_runs.stopping,
    "growth-examples": long_runs.examples_growth,
    "growth-threads": long_runs.threads_growth,
    "arrangements": cells.arrangements,
    "paper-methods": cells.methods,
    "paper-growth": output_sensitivity.growth,
}
# The sections that read the public data.
WITH_DATA = re.compile(
    "(records|ranking|rescoring|growth)-.*|alignment-(speed|optuna|classes)|pricing-advice"
    "|classification-speed|requirements|advice(-maps|-time)?|it-ends|annealing(-folds)?"
)
MANUAL = Path(__file__).parents[1] / "docs" / "benchmarks.md"
# Targets guide the work on speed. They tell users nothing, so the manual leaves them out.
TARGET_COLUMNS = {"Must", "Aim", "Meets", "May trail by"}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--write", is_flag=True, help="Also replace the tables in docs/benchmarks.md.")
def main(sections: tuple[str, ...], write: bool) -> None:
    """Measure the named sections, or all of them. Run nothing else meanwhile."""
    for name in sections or SECTIONS:
        click.echo(f"\n{name}\n")
        if WITH_DATA.fullmatch(name) and not DATA.is_dir():
            click.echo(f"Skipped: there are no public data in {DATA}. Set EXACTUNE_DATA.")
            continue
        rows = print_table(SECTIONS[name]())
        if write:
            write_to_manual(name, rows)


def write_to_manual(name: str, rows: list[list[str]]) -> None:
    """Replace the table under the comment that names the section, if the manual shows one."""
    shown = [column for column, title in enumerate(rows[0]) if title not in TARGET_COLUMNS]
    lines = (as_markdown([row[i] for i in shown], is_header=row is rows[0]) for row in rows)
    table = "".join(f"{line}\n" for line in lines)
    old_table = rf"(?<=<!-- {name} -->\n\n)(\|.*\n)*"
    MANUAL.write_text(re.sub(old_table, lambda _: table, MANUAL.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
