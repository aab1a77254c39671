"""`exactune demo`: tune one family on built-in data, and try the answer on new data."""

import statistics

import click

from exactune._api import tune
from exactune._report import aligned
from exactune._results import Resampler, Result, Summary, definition_of, record_of
from exactune._runtime import Runner
from exactune._solve import Goal, Request
from exactune.cli._demo_tasks import TASKS, Task
from exactune.cli._printing import INTERRUPTED, print_answer


@click.command()
@click.argument("family", type=click.Choice(list(TASKS)), default="clustering", metavar="[FAMILY]")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Draws the data.")
def demo(family: str, seed: int) -> int:
    """Tune a family on built-in data, then try the answer on new data.

    FAMILY is clustering, the default; alignment; ranking; pricing; classification; or custom, for
    a Python function of your own.
    """
    task = TASKS[family](seed)
    print_answer(f"{task.story}\n")
    result = tune(task.family, task.training, step=task.step, baseline=task.baseline)
    print_answer(Summary.of(record_of(result)).verdict())
    if result.status == "interrupted":
        return INTERRUPTED
    others = ", ".join(name for name in TASKS if name != family)
    print_answer(
        f"\n{_scores_on_new_data(task, result)}\n\n"
        "The last column is what the best setting gains on the new data, with its standard error.\n"
        f"\nOther demos: {others}.\nTo tune on your own data, see exactune --help."
    )
    return 0


def _scores_on_new_data(task: Task, result: Result) -> str:
    """Return a table of the best setting and the baselines, on the given and the new examples."""
    definition = definition_of(result.family)
    style = definition.score_style
    request = Request(task.new, None, Runner(n_jobs=None, progress=None))
    resampler = Resampler(definition.prepare(request, Goal.TUNE), None)
    tuned = resampler.scores(result.exact_params)
    # A share's gain is in percentage points.
    unit, places = (100, 2) if style.is_a_share else (1, 3)
    rows = [
        [style.overall_name, f"these {len(task.training):,}", f"{len(tuned):,} new", "gain on new"],
        ["best setting", style.show(result.score, 4), style.show(tuned.mean(), 4), ""],
    ]
    for name, baseline in result.baselines.items():
        own = resampler.scores(definition.checked_setting(baseline.params, name))
        gains = unit * definition.sign * (own - tuned)
        error = statistics.stdev(gains.tolist()) / len(gains) ** 0.5
        gain = f"{gains.mean():z.{places}f} +/- {error:.{places}f}"
        rows.append([name, style.show(baseline.score, 4), style.show(own.mean(), 4), gain])
    return aligned(rows)
