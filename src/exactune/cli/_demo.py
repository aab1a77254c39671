"""The command `exactune demo`, which tunes one family on built-in data.

It prints the answer, and then scores that beside the baselines on new data, to show what tuning
gains. The data and the families are in `_demo_tasks.py`.
"""

import click

from exactune._api import tune
from exactune._report import aligned
from exactune._results import Result, Summary, definition_of, gains_on_new_data, record_of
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
    baselines = result.baselines
    settings = [definition.checked_setting(each.params, name) for name, each in baselines.items()]
    tuned, others = gains_on_new_data(definition, task.new, result.exact_params, settings)
    # A share's gain is in percentage points.
    unit, places = (100, 2) if style.is_a_share else (1, 3)
    sizes = f"these {len(task.training):,}", f"{len(task.new):,} new"
    rows = [
        [style.overall_name, *sizes, "gain on new"],
        ["best setting", style.show(result.score, 4), style.show(tuned, 4), ""],
    ]
    for (name, baseline), (score, gain) in zip(baselines.items(), others, strict=True):
        shown = f"{unit * gain.mean:z.{places}f} +/- {unit * gain.error:.{places}f}"
        rows.append([name, style.show(baseline.score, 4), style.show(score, 4), shown])
    return aligned(rows)
