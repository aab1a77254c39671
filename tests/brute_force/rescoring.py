"""Rescoring in plain Fractions, and small tables of candidates with many ties."""

from fractions import Fraction
from itertools import combinations, pairwise, product

from brute_force.ranking import dot, metric_of
from exactune.ranking import Candidates


def random_table(rng, names, count, size, levels=4, unit=1):
    """The lists are interleaved and of unequal sizes, and few levels make ties."""
    lists = rng.permutation([*range(count), *rng.integers(count, size=count * (size - 1))])
    table = {name: (rng.integers(levels, size=len(lists)) - 1) / unit for name in names}
    table |= {"list": lists, "gain": rng.integers(-1, 4, len(lists)) / unit}
    table["gain"][0] = 1
    return table | {name: rng.integers(1, 9, len(lists)) / 10 for name in ("cost", "delay")}


def candidates_of(table, scored_by="gains"):
    judged = {"gains" if scored_by == "gains" else "errors": table["gain"]}
    judged |= {"lengths": table["list"] + 1.5} if scored_by == "lengths" else {}
    amounts = {name: table[name] for name in ("cost", "delay")}
    return Candidates(table, table["list"], **judged, amounts=amounts)


def lists_of(table):
    """Each list's rows, as dictionaries of the decimals that the floats print as."""
    lists = {}
    for number, values in enumerate(zip(*table.values(), strict=True)):
        row = {name: Fraction(str(x)) for name, x in zip(table, values, strict=True)}
        lists.setdefault(row["list"], []).append(row | {"row": number})
    return list(lists.values())


def ranked(rows, setting):
    return sorted(rows, key=lambda row: -sum(row[name] * x for name, x in setting.items()))


def mean_of_firsts(lists, setting, column, weights=None):
    weights = weights or [1] * len(lists)
    return dot([ranked(rows, setting)[0][column] for rows in lists], weights) / sum(weights)


def mean_metric(lists, setting, metric):
    scores = [
        metric_of([row["row"] for row in ranked(rows, setting)], grades, metric)
        for rows in lists
        if max((grades := {row["row"]: int(row["gain"]) for row in rows}).values()) > 0
    ]
    return sum(scores) / len(scores)


def setting_in_every_cell(lists, ranges):
    """Settings inside each cell of the box, of each of its faces, and of its weights of 0."""
    pairs = [pair for rows in lists for pair in combinations(rows, 2)]
    ends = [
        dict.fromkeys([(low, high), (low, low), (high, high), *[(0, 0)] * (low < 0 < high)])
        for low, high in ranges.values()
    ]
    for face in product(*ends):
        box = {name: tuple(map(Fraction, own)) for name, own in zip(ranges, face, strict=True)}
        fixed = {name: low for name, (low, high) in box.items() if low == high}
        free = [name for name in box if name not in fixed]
        forms = [
            (sum((a[n] - b[n]) * x for n, x in fixed.items()), *(a[n] - b[n] for n in free))
            for a, b in pairs
        ]
        for point in _between(forms, [box[name] for name in free]):
            yield fixed | dict(zip(free, point, strict=True))


def _between(forms, box):
    """Slice by slice: the order along the last axis changes only over the forms' crossings."""
    if not box:
        yield []
        return
    *others, (low, high) = box
    walls = [(-end, *[0] * len(others), 1) for end in (low, high)]
    slanted = {tuple(Fraction(a) / form[-1] for a in form) for form in forms + walls if form[-1]}
    shadows = [form[:-1] for form in forms if not form[-1]]
    if others:
        crossings = combinations(slanted, 2)
        shadows += [[x - y for x, y in zip(a, b, strict=True)][:-1] for a, b in crossings]
    for point in _between(shadows, others):
        ends = {-dot(form[:-1], [1, *point]) for form in slanted}
        for below, above in pairwise(sorted(x for x in ends if low <= x <= high)):
            yield [*point, (below + above) / 2]
