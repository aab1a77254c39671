"""Random damage to files and to the JSON values in them."""

import copy

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 7, 2**31, 10**30, -(10**400), 0.5, 1e308),
    *(float("nan"), float("inf")),
    *("", "a", "0", "-1", "1/0", "1/3", "inf", "nan", "1e999999999", "9" * 400, "1/" + "9" * 400),
    *("\0", "\ud800", "os.system", "cli.main", "search.Family", "pricing.Tariff"),
    *([], [[]], [0], [None], ["a"], [0, 0, 0], [1] * 9, {}, {"a": 1}, {"a": "1"}),
]


def damaged_bytes(content, rng):
    start = rng.randrange(len(content))
    end = start + rng.choice([1, 1, 2, 8, 64])
    flipped = bytes([content[start] ^ 1 << rng.randrange(8)])
    return rng.choice(
        [
            content[:start],
            content[:start] + content[end:],
            content[:end] + content[start:],
            content[:start] + flipped + content[start + 1 :],
            content[:start] + rng.randbytes(end - start) + content[end:],
        ]
    )


def damaged_value(value, rng):
    """A copy in which one part is dropped, repeated, moved, or replaced by something odd."""
    root = [copy.deepcopy(value)]
    places = list(_places(root))
    holder, key = rng.choice(places)
    other, other_key = rng.choice(places)
    action = rng.randrange(6)
    if action == 0 and holder is not root:
        del holder[key]
    elif action == 1 and isinstance(holder, list):
        holder.insert(key, holder[key])
    elif action == 2:
        holder[key] = copy.deepcopy(other[other_key])
    elif action == 3 and type(holder[key]) is int:
        holder[key] += rng.choice([-1, 1])
    elif action == 3 and isinstance(holder[key], str) and holder[key]:
        holder[key] = damaged_bytes(holder[key].encode(errors="replace"), rng).decode("latin-1")
    else:
        holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return root[0]


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])
