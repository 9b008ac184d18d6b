"""The language in mpmath. It shares no numerics with the rigorous methods, so it checks them.

Nothing here is a proof: errors are estimated, not bounded. Where an estimate is in doubt, the answer is
`Unknown`.
"""

from claimkit.numeric.multiprecision.arithmetic import Multiprecision
from claimkit.numeric.multiprecision.estimate import Estimate, Number, estimate, mp

__all__ = ["Estimate", "Multiprecision", "Number", "estimate", "mp"]
