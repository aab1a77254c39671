"""The plain run that confirms what a search has promised."""

from fractions import Fraction

from exactune._numbers import as_text, setting_as_text
from exactune._solve._problem import Problem
from exactune._solve._proof import Claim, Scored


def replay(problem: Problem, claim: Claim) -> Scored | None:
    """Return the first of the claim's settings at which a plain run keeps the promise."""
    least, most = claim.promised
    tried = None
    for setting in claim.settings:
        tried = Scored(setting, problem.score(setting))
        if least <= tried.score <= most:
            return tried
    if tried is None:
        return None
    promised = Fraction(least if problem.algorithm.is_maximised else most)
    raise problem.algorithm.mismatch(
        f"the search promised a score of {as_text(promised)} at {setting_as_text(tried.setting)}, "
        f"but the plain algorithm gives {as_text(tried.score)}"
    )
