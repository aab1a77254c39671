"""Slow alignment in fractions, mostly by listing every path. It shares no code with exactune."""

from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, product
from math import lcm

from Bio import Align
from Bio.Align import substitution_matrices

load = cache(substitution_matrices.load)


def letter_cost(x, y, matrix, costs):
    if isinstance(matrix, dict):
        return -matrix[x, y]
    if matrix:
        return -Fraction(str(load(matrix)[x][y]))
    if x == y:
        return -costs.get("match", 0)
    if "transition" not in costs:
        return costs.get("mismatch", 1)
    return costs["transition" if {x, y} in ({"A", "G"}, {"C", "T"}) else "transversion"]


def reference_pairs(row_a, row_b, starts=(0, 0)):
    i, j = starts
    pairs = set()
    for x, y in zip(row_a, row_b, strict=True):
        if "-" not in (x, y):
            pairs.add((i, j))
        i, j = i + (x != "-"), j + (y != "-")
    return pairs


def gap_cost(length, at_end, costs):
    if at_end and costs.keys() & {"end_open", "end_extend"}:
        opening, extension = (costs.get(f"end_{name}", costs[name]) for name in ("open", "extend"))
        return opening + length * extension
    pieces = [piece for piece in ("", "2") if f"open{piece}" in costs]
    return min(costs[f"open{piece}"] + length * costs[f"extend{piece}"] for piece in pieces)


def cheapest_by_cubic_program(a, b, reference, matrix, costs, mode):
    """As `cheapest`, by Waterman, Smith and Beyer's program, which prices each gap whole."""

    @cache
    def finish(i, j, last):
        ways = []
        if mode == "local" or (i, j) == (len(a), len(b)):
            ways.append((0, {0}))

        def add(cost, gain, *rest):
            least, counts = finish(*rest)
            ways.append((cost + least, {gain + count for count in counts}))

        if i < len(a) and j < len(b):
            add(letter_cost(a[i], b[j], matrix, costs), (i, j) in reference, i + 1, j + 1, "M")
        for k in range(1, (len(a) - i + 1) * (last != "A")):
            add(gap_cost(k, j in (0, len(b)), costs), 0, i + k, j, "A")
        for k in range(1, (len(b) - j + 1) * (last != "B")):
            is_free = mode == "glocal" and i in (0, len(a))
            add(0 if is_free else gap_cost(k, i in (0, len(a)), costs), 0, i, j + k, "B")
        return _least_of(ways)

    starts = product(range(len(a) + 1), range(len(b) + 1)) if mode == "local" else [(0, 0)]
    return _least_of([finish(*start, "M") for start in starts])


def _least_of(ways):
    least = min((cost for cost, _ in ways), default=float("inf"))
    return least, {count for cost, counts in ways if cost == least for count in counts}


def cheapest(a, b, reference, matrix, costs, mode):
    """The least cost, and the numbers of reference pairs that the cheapest alignments recover."""
    letters = {(x, y): letter_cost(x, y, matrix, costs) for x, y in product(set(a), set(b))}
    # The paths are many, and whole numbers add up far sooner than fractions.
    scale = lcm(*(Fraction(cost).denominator for cost in [*letters.values(), *costs.values()]))

    def gap(at_end, opens):
        opening, extension = (
            costs.get(f"end_{name}", costs[name]) if at_end else costs[name]
            for name in ("open", "extend")
        )
        return extension + opening * opens

    @cache
    def paths(i, j, last):
        """The cost and the recovered pairs of every way to finish, however dear."""
        found = {(0, 0)} if mode == "local" or (i, j) == (len(a), len(b)) else set()

        def add(step, gain, *rest):
            whole = int(Fraction(step) * scale)
            found.update((whole + cost, gain + recovered) for cost, recovered in paths(*rest))

        if i < len(a) and j < len(b):
            add(letters[a[i], b[j]], (i, j) in reference, i + 1, j + 1, "M")
        if i < len(a):
            add(gap(j in (0, len(b)), last != "A"), 0, i + 1, j, "A")
        if j < len(b):
            add(gap(i in (0, len(a)), last != "B"), 0, i, j + 1, "B")
        return found

    starts = product(range(len(a) + 1), range(len(b) + 1)) if mode == "local" else [(0, 0)]
    found = {each for start in starts for each in paths(*start, None)}
    least = min(cost for cost, _ in found)
    return Fraction(least, scale), {recovered for cost, recovered in found if cost == least}


def biopython_cost(a, b, matrix, costs, mode):
    aligner = Align.PairwiseAligner(mode=mode.replace("glocal", "global"))
    table = substitution_matrices.Array("".join(sorted(set(a + b))), dims=2)
    for x, y in combinations_with_replacement(table.alphabet, 2):
        table[x, y] = table[y, x] = -letter_cost(x, y, matrix, costs)
    aligner.substitution_matrix = table
    aligner.open_gap_score = -float(costs["open"] + costs["extend"])
    aligner.extend_gap_score = -float(costs["extend"])
    opening, extension = (costs.get(f"end_{name}", costs[name]) for name in ("open", "extend"))
    aligner.open_end_gap_score = -float(opening + extension)
    aligner.extend_end_gap_score = -float(extension)
    if mode == "glocal":
        aligner.end_insertion_score = 0
    return -aligner.score(a, b)


def cost_of(features, costs):
    prices = {
        "substitution": -1,
        "matches": -costs.get("match", 0),
        "mismatches": costs.get("mismatch", 1),
        "transitions": costs.get("transition"),
        "transversions": costs.get("transversion"),
        "gaps": costs["open"],
        "spaces": costs["extend"],
        "gaps2": costs.get("open2"),
        "spaces2": costs.get("extend2"),
        "end_gaps": costs.get("end_open"),
        "end_spaces": costs.get("end_extend"),
    }
    return sum(prices[name] * count for name, count in features.items())
