"""Where work runs and when it stops: budgets, workers and the cache."""

from exactune._runtime._budget import OutOfReachError, free_memory
from exactune._runtime._cache import Uncacheable
from exactune._runtime._fingerprint import (
    OF_OBJECTS,
    UNREADABLE,
    object_fingerprint,
    plain_fingerprint,
)
from exactune._runtime._runner import Runner
