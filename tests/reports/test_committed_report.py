"""docs/report.md stays true without a second run: pytest checks each bundled claim against its `expect`,
and this test checks the report against the same `expect`."""

import re
from pathlib import Path

import claimkit

ROOT = Path(__file__).parents[2]


def test_the_report_gives_each_bundled_claim_the_verdict_that_it_is_pinned_to():
    report = (ROOT / "docs" / "report.md").read_text(encoding="utf-8")
    reported = dict(re.findall(r"(?m)^\| `([^`]+)` \| \**([a-z-]+)\**(?: \(.*?\))? \|", report))
    pinned = {
        claim.id: "unchecked" if claim.unchecked else str(claim.expect)
        for claim in claimkit.load(ROOT / "claims").values()
    }
    assert reported == pinned, "set `expect` to each claim's verdict, and run docs/make_report.py"
