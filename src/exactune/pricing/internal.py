"""What this package offers the rest of exactune. None of it is public."""

from exactune.pricing._definition import needs_a_limit
from exactune.pricing._item_files import read_items
from exactune.pricing._items import ItemPricesDefinition
from exactune.pricing._sheet import Layout, Valuations
from exactune.pricing._tariff import TariffDefinition
from exactune.pricing._tariff_files import read_quantities

__all__ = [
    "ItemPricesDefinition",
    "Layout",
    "TariffDefinition",
    "Valuations",
    "needs_a_limit",
    "read_items",
    "read_quantities",
]
