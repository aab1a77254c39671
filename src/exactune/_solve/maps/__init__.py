"""The search for stepwise scores, which are constant on each cell of the space.

An *instance* is an example that is ready to run. Its *cost* at a setting is a number to minimise,
and its *map* is a tree of cuts through the space, with the cost on each cell at a *leaf*. The best
cell of the maps' weighted sum is the optimum.
"""
