"""Tariffs, menus and item prices, tuned for profit on what buyers would pay."""

from exactune.pricing._items import ItemPrices
from exactune.pricing._results import profit_by_share, write_workbook
from exactune.pricing._tariff import Tariff

__all__ = ["ItemPrices", "Tariff", "profit_by_share", "write_workbook"]
