"""One small algorithm, in the form that each of the custom families takes."""


def cheapest(rows, params):
    """The score and the features of the row that costs least, or of the first such row."""
    *features, score = min(
        rows, key=lambda row: row[0] + row[1] * params["x"] + row[2] * params["y"]
    )
    return score, dict(zip(["constant", "x", "y"], features, strict=True))


def separated(rows, params):
    score, best = cheapest(rows, params)
    return score, [{name: row[i] - best[name] for i, name in enumerate(best)} for row in rows]


def terms(rows):
    return {"all": [(None, {"constant": c, "x": x, "y": y}, score) for c, x, y, score in rows]}
