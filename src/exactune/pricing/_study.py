"""What a result needs for prices: held-out scores, the stable setting, pictures and tables."""

from fractions import Fraction

import numpy as np

from exactune._numbers import Floats, Number, Setting
from exactune._report import Section
from exactune._results import Mask, Study, Subject
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._plain_run import PlainRun
from exactune.pricing._problem import PriceProblem
from exactune.pricing._sections import Sales
from exactune.pricing._shares import ShareCurve, share_points, share_section

# Each is a search of its own.
_REWEIGHTINGS = 20
# Buyers times options that a picture weighs at each point. Beyond this it takes a sample.
_MAX_DRAWN_CHOICES = 8_000
# For each search of a curve that a page shows without being asked.
_SECONDS_PER_SHARE = 2


class PriceStudy(Study):
    """Studies tuned prices by plain runs and further searches, since prices have no maps."""

    problem: PriceProblem

    def __init__(self, problem: PriceProblem, patience: float | None) -> None:
        super().__init__(problem, patience)
        self._buyers, self._parts = problem.everyone, problem.algorithm.parts(problem.everyone)
        self._latest_curve: ShareCurve | None = None

    def stable(self, chosen: Mask, seed: int) -> Setting | None:
        """Return the optimum, among those of reweighted buyers, that does best on average.

        Prices are not averaged, since tariffs can swap places and profit has cliffs.
        """
        if self.patience is not None:
            return None
        reweightings = self.reweightings(chosen, _REWEIGHTINGS, seed)
        wholes = (np.ceil(shares / shares.max() * 10**6).astype(int) for shares in reweightings)
        optima = [self.retune(weights).setting for weights in wholes]
        overall = reweightings.mean(axis=0)
        # What serves enough buyers under other weights may not do so under their own.
        allowed = filter(
            self.problem.reweighted(self.weights * chosen, self.problem.runner).is_searched, optima
        )
        return max(allowed, key=lambda setting: overall @ self.scores(setting), default=None)

    def scores(self, setting: Setting) -> Floats:
        by_buyer = np.zeros(len(self._buyers.values))
        for part in self._parts:
            profits = np.array([part.profit(units, setting) for units in part.options], dtype=float)
            by_buyer += profits[PlainRun(part, self._buyers, setting).choices()]
        return np.add.reduceat(by_buyer, self._buyers.starts[:-1])

    def share_curve(self, weight_unit: Fraction, time_limit: Number | None) -> ShareCurve:
        points = share_points(self.problem, self.patience if time_limit is None else time_limit)
        size = self._buyers.total_weight * weight_unit
        self._latest_curve = ShareCurve(points, size, self.problem.algorithm.min_share)
        return self._latest_curve

    def sections(self, subject: Subject) -> list[Section]:
        seller, curve = self.problem.algorithm, self._latest_curve
        if seller.min_share and curve is None:
            curve = self.share_curve(subject.weight_unit, _SECONDS_PER_SHARE)
        sales = Sales(seller, self._buyers, subject).sections()
        return [*sales, share_section(curve)] if curve and curve.points else sales

    def surface(self, settings: Floats) -> Floats:
        self.caveat = "The picture also shows prices that serve too few buyers." * bool(
            self.problem.algorithm.min_share
        )
        shares = self.shares(self.weights > 0)
        choices = self._buyers.largest_example * sum(len(part.options) for part in self._parts)
        if np.count_nonzero(shares) > (most := max(_MAX_DRAWN_CHOICES // choices, 1)):
            shares = np.random.default_rng(0).multinomial(most, shares) / most
            sampled = f"The picture is estimated from a sample of {most:,} examples."
            self.caveat = f"{sampled} {self.caveat}".strip()
        return sum(
            (self._earned(part, shares, settings) for part in self._parts), np.zeros(len(settings))
        )

    def _earned(self, part: Catalogue, shares: Floats, settings: Floats) -> Floats:
        units = np.array(part.options)
        payments = settings @ units[:, : len(part.names)].T
        profits = payments - units @ np.array(part.costs, dtype=float)
        # A slight favour settles ties, buyer by buyer.
        reluctance = payments - (1e-9 if part.ties_help else -1e-9) * profits
        total, rows = np.zeros(len(settings)), np.arange(len(settings))
        for example in np.flatnonzero(shares).tolist():
            stock = None if part.supply is None else np.tile(part.supply, (len(settings), 1))
            for row in self._buyers.example(example):
                values = np.array([0, *(row[c] for c in part.columns[1:])]) * float(
                    self._buyers.unit
                )
                utilities = values - reluctance
                if stock is not None:
                    utilities[(stock == 0) @ (units.T > 0)] = -np.inf
                chosen = utilities.argmax(axis=1)
                total += shares[example] * profits[rows, chosen]
                if stock is not None:
                    stock -= units[chosen]
        return total
