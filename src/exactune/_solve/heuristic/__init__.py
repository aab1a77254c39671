"""The primal heuristic, which finds good settings at any time and proves nothing."""
