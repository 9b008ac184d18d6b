"""The coin line: its posterior Q(L), and training at finite width.

The setting is open problem MAIS-O86 (github.com/lionellevine/MAIS, CC BY 4.0).
"""

from claimkit.claims.coin_line._flow import kernel_flow
from claimkit.claims.coin_line._model import inputs, kernel, posterior, tangent_kernel
from claimkit.claims.coin_line._training import Curve, train

__all__ = ["Curve", "inputs", "kernel", "kernel_flow", "posterior", "tangent_kernel", "train"]
