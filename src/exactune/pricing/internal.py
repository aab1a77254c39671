"""What this package offers the rest of exactune. None of it is public."""

from exactune.pricing._definition import needs_a_limit, trade_of
from exactune.pricing._item_files import read_items
from exactune.pricing._items import ItemPricesDefinition
from exactune.pricing._money import percentage
from exactune.pricing._rival_files import read_rival_items, read_rival_tariffs
from exactune.pricing._sections import sellers_section
from exactune.pricing._shares import drawn, share_section
from exactune.pricing._sheet import Layout, Valuations
from exactune.pricing._tariff import TariffDefinition
from exactune.pricing._tariff_files import read_quantities
from exactune.pricing._trade import Trade
from exactune.pricing._workbook import BEST, PRESENT, price_workbook

__all__ = [
    "BEST",
    "PRESENT",
    "ItemPricesDefinition",
    "Layout",
    "TariffDefinition",
    "Trade",
    "Valuations",
    "drawn",
    "needs_a_limit",
    "percentage",
    "price_workbook",
    "read_items",
    "read_quantities",
    "read_rival_items",
    "read_rival_tariffs",
    "sellers_section",
    "share_section",
    "trade_of",
]
