"""Readers of predictions and of costs, from files, data frames and mappings."""
