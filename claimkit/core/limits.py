"""How large an input may be. Each limit is far above real use; past it comes a quick refusal."""

from __future__ import annotations

MAX_FILE_BYTES = 20_000_000
