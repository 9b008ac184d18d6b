"""The coin line: its posterior Q(L), and training at finite width."""

from claimkit.claims.coin_line._model import inputs, kernel, posterior, tangent_kernel

__all__ = ["inputs", "kernel", "posterior", "tangent_kernel"]
