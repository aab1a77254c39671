"""Tariffs, menus and item prices, tuned for profit on what buyers would pay."""

from exactune.pricing._exports import write_workbook
from exactune.pricing._family._items import ItemPrices
from exactune.pricing._family._tariff import Tariff
from exactune.pricing._readers._items import read_item_buyers
from exactune.pricing._readers._rivals import read_item_rivals, read_tariff_rivals
from exactune.pricing._readers._tariffs import read_tariff_buyers
from exactune.pricing._shares import profit_by_share

__all__ = [
    "ItemPrices",
    "Tariff",
    "profit_by_share",
    "read_item_buyers",
    "read_item_rivals",
    "read_tariff_buyers",
    "read_tariff_rivals",
    "write_workbook",
]
