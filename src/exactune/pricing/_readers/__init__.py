"""Buyers and rivals from files, data frames and mappings."""
