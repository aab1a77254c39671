"""What this package offers the rest of exactune. None of it is public."""

from exactune.pricing._examples import Valuations, percentage
from exactune.pricing._exports import BEST, PRESENT, price_workbook
from exactune.pricing._family._base import PriceDefinition, needs_a_limit, trade_of
from exactune.pricing._presentation import sellers_section
from exactune.pricing._seller import Trade
from exactune.pricing._shares import drawn, share_section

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
