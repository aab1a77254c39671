"""The public families, `Tariff` and `ItemPrices`, and their shared base."""
