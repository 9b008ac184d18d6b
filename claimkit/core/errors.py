"""The one error that users see."""

from __future__ import annotations


class ClaimkitError(Exception):
    """Bad input or usage. The message names the cause and, where there is one, the remedy."""
