"""What this package offers the rest of exactune. None of it is public."""

from exactune.pricing._definition import PriceDefinition, needs_a_limit, trade_of
from exactune.pricing._money import percentage
from exactune.pricing._sections import sellers_section
from exactune.pricing._shares import drawn, share_section
from exactune.pricing._trade import Trade
from exactune.pricing._valuations import Valuations
from exactune.pricing._workbook import BEST, PRESENT, price_workbook

__all__ = [
    "BEST",
    "PRESENT",
    "PriceDefinition",
    "Trade",
    "Valuations",
    "drawn",
    "needs_a_limit",
    "percentage",
    "price_workbook",
    "sellers_section",
    "share_section",
    "trade_of",
]
