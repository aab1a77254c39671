"""The searches for the most profitable prices."""
