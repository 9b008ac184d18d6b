"""The one error that users see."""

from __future__ import annotations


class ClaimkitError(Exception):
    """Bad input or usage. The message names the cause and, where there is one, the remedy."""


class FormulaError(ClaimkitError):
    """A fault in one key of a claim, with what a loader needs to point at it in a file.

    `text` is the formula at fault and `column` an offset into it. Where only the offending word is
    known, `culprit` holds that.
    """

    def __init__(
        self, cause: str, *, text: str = "", column: int | None = None, culprit: str = "", key: str = ""
    ) -> None:
        super().__init__(cause)
        self.cause, self.text, self.column, self.culprit, self.key = cause, text, column, culprit, key

    def __str__(self) -> str:
        place = f"{self.key}: " if self.key else ""
        return f"{place}{self.cause}" + (f" in {self.text!r}" if self.text else "")
