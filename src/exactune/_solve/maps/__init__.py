"""The search for scores that are constant on each cell, over a map of each example."""
