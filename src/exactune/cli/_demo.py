"""`exactune demo`."""

import statistics

import click

from exactune.cli._commands import INTERRUPTED
from exactune.cli._printing import print_answer

_POINTS = 250
_TRAINING_EXAMPLES = 30
_NEW_EXAMPLES = 200


@click.command()
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Splits the images."
)
def demo(seed: int) -> int:
    """Tune Ward + single linkage on scikit-learn's digits, then try the answer on other images."""
    # scikit-learn is slow to load, and --help does not need it.
    from exactune._verbs import tune
    from exactune.cli._summary import Summary, percent
    from exactune.clustering import Linkage
    from exactune.clustering.internal import split_examples
    from exactune.report import aligned
    from exactune.results import definition_of
    from exactune.runtime import Runner
    from exactune.search import Goal, Request

    training, new = split_examples(_POINTS, _TRAINING_EXAMPLES, _NEW_EXAMPLES, seed)
    print_answer(
        f"Tuning Ward + single linkage on {len(training)} examples, "
        f"each {_POINTS} images of 5 handwritten digits.\n"
    )
    family = Linkage(["ward", "single"], cut="count")
    result = tune(family, training)
    print_answer(Summary.of(result).verdict())
    if result.status == "interrupted":
        return INTERRUPTED

    request = Request(new, None, Runner(n_jobs=None, progress=None))
    definition = definition_of(family)
    held_out = definition.study(definition.prepare(request, Goal.SCORE), None)
    tuned = held_out.scores(result.exact_params)
    rows = [
        ["mean loss", f"these {len(training)}", f"{len(new)} new", "gain on new"],
        ["best setting", percent(result.score), percent(statistics.mean(tuned)), ""],
    ]
    for name, baseline in result.baselines.items():
        pure = held_out.scores(definition.checked_setting(baseline.params, name))
        gains = [100 * float(a - b) for a, b in zip(pure, tuned, strict=True)]
        error = statistics.stdev(gains) / len(gains) ** 0.5
        gain = f"{statistics.mean(gains):.2f} +/- {error:.2f}"
        rows.append([name, percent(baseline.score), percent(statistics.mean(pure)), gain])
    print_answer(
        f"\n{aligned(rows)}\n\nThe new examples are made from other images. The gain is the best "
        "setting's, in points,\nwith its standard error over those examples."
    )
    return 0
