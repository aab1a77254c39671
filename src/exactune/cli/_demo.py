"""The command `exactune demo`, which tunes one family on built-in data.

It prints the answer and the advice, and then scores both beside the baselines on new data, to show
what tuning gains. The data and the families are in `_demo_tasks.py`.
"""

import click

from exactune._api import tune
from exactune._report import aligned
from exactune._results import Result, Summary, gains_on_new_data, record_of, wrapped
from exactune.cli._demo_tasks import TASKS, Task
from exactune.cli._printing import INTERRUPTED, print_answer


@click.command()
@click.argument("family", type=click.Choice(list(TASKS)), default="clustering", metavar="[FAMILY]")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Draws the data.")
def demo(family: str, seed: int) -> int:
    """Tune a family on built-in data, then try the answer on new data.

    FAMILY is clustering, the default; alignment; ranking; rescoring; pricing; classification; or
    custom, for a Python function of your own. The standard errors cover the choice of the new
    examples, but not that of the examples to tune on.
    """
    task = TASKS[family](seed)
    print_answer(f"{task.story}\n")
    result = tune(task.family, task.training, step=task.step, baseline=task.baseline)
    print_answer(Summary.of(record_of(result)).verdict())
    if result.status == "interrupted":
        return INTERRUPTED
    others = ", ".join(name for name in TASKS if name != family)
    print_answer(
        f"\n{wrapped(repr(result.advice()).splitlines()[:2])}\n"
        f"\n{_scores_on_new_data(task, result)}\n\n"
        "The last column is what the advice gains on the new data, with its standard error.\n"
        f"\nOther demos: {others}.\nTo tune on your own data, see exactune --help."
    )
    return 0


def _scores_on_new_data(task: Task, result: Result) -> str:
    """Return a table of the advice and the other settings, on the given and the new examples."""
    record = record_of(result)
    style, scored = record.definition.score_style, Summary.of(record).scored()
    name, advised = record.setting_to_use()
    own_score = scored.pop(name).score
    settings = [each.setting for each in scored.values()]
    tuned, others = gains_on_new_data(record.definition, task.new, advised, settings)
    # A share's gain is in percentage points.
    unit, places = (100, 2) if style.is_a_share else (1, 3)
    sizes = f"these {len(task.training):,}", f"{len(task.new):,} new"
    rows = [
        [style.overall_name, *sizes, "gain on new"],
        [f"advice: {name}", style.show(own_score, 4), style.show(tuned, 4), ""],
    ]
    for (name, other), (score, gain) in zip(scored.items(), others, strict=True):
        shown = f"{unit * gain.mean:z.{places}f} +/- {unit * gain.error:.{places}f}"
        rows.append([name, style.show(other.score, 4), style.show(score, 4), shown])
    return aligned(rows)
