"""The paper's methods that are not one family's."""

from exactune.paper._ray_search import Solve, ray_search
from exactune.paper._walk import BASE_CASE, walk_by_separators, walk_sum

__all__ = ["BASE_CASE", "Solve", "ray_search", "walk_by_separators", "walk_sum"]
