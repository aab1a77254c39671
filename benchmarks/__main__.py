"""Print the benchmark tables as Markdown: `python -m benchmarks [SECTION ...]`."""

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
from benchmarks.measure import print_table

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


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(sections: tuple[str, ...]) -> None:
    """Measure the named sections, or all of them. Run nothing else meanwhile."""
    for name in sections or SECTIONS:
        click.echo(f"\n{name}\n")
        print_table(SECTIONS[name]())


if __name__ == "__main__":
    main()
