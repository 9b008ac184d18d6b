"""Results for the terminal. All text goes through `Text`, so that nothing is read as markup."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from io import StringIO

from rich.console import Console
from rich.text import Text

from claimkit.core.evidence import Evidence, Outcome, Step, Table
from claimkit.core.result import Result, Run
from claimkit.core.verdict import Verdict
from claimkit.reports import wording
from claimkit.reports.outline import outline
from claimkit.reports.wording import Tally, counted, one_line, printable, shortened

PROOF_STEPS = 80
_LABEL_WIDTH = 13
_VERDICT_WIDTH = max(map(len, Verdict))
_STYLES = {
    Verdict.PROVED: "green",
    Verdict.ARGUED: "cyan",
    Verdict.SUPPORTED: "blue",
    Verdict.UNDECIDED: "yellow",
    Verdict.REFUTED: "red",
    Verdict.ILL_POSED: "red",
    Verdict.ERROR: "magenta",
    Verdict.UNCHECKED: "dim",
}


def print_run(run: Run, console: Console) -> None:
    """The failures with their counterexamples, a line for each other claim, and the counts."""
    _print(_run_lines(run, console.width), console)


def print_claim(result: Result, console: Console, *, full: bool = True) -> None:
    """One claim: how it was read, why it has its verdict and, if `full`, all the evidence."""
    _print(_claim_lines(result) if full else _short_lines(result), console)


def plain(result: Result, *, brief: bool = False) -> str:
    """One claim without colour. `brief` leaves out proofs and the methods that decided nothing."""
    console = Console(file=(file := StringIO()), color_system=None, force_jupyter=False)
    _print(_failure_lines(result) if brief else _claim_lines(result), console)
    return file.getvalue().rstrip()


def _print(lines: Iterable[Text], console: Console) -> None:
    text = Text("\n").join(lines)
    # A terminal that cannot show a character gets a question mark rather than a crash.
    text.plain = text.plain.encode(console.encoding, "replace").decode(console.encoding)
    # Unbroken lines can be copied and searched. Under NO_COLOR, bold and dim go too.
    console.print(Text(text.plain) if console.no_color else text, soft_wrap=True)


def _run_lines(run: Run, width: int) -> Iterator[Text]:
    tally = Tally.of(run.claims)
    for result in tally.failures:
        yield from _failure_lines(result)
        yield Text()
    for source, results in wording.by_document(run):
        if passed := [result for result in results if result.passed]:
            yield Text(one_line(wording.name_of(source)), "bold")
            column = min(max(len(result.id) for result in passed), 48)
            yield from (_row(result, column, width) for result in passed)
            yield Text()
    if tally.failures and len(tally.failures) < len(run.claims) and len(run.claims) > 20:
        # The failures have scrolled away by now.
        names = ", ".join(one_line(result.id) for result in tally.failures[:10])
        yield Text(f"Failed (details above): {names}{', ...' * (len(tally.failures) > 10)}", "red")
    cached = sum(result.cached for result in run.claims)
    yield Text.assemble(
        (tally.headline, "bold red" if tally.failures else "bold green"),
        f": {tally}" if run.claims else "",
        (f" ({run.seconds:.1f} s{f', {cached} cached' if cached else ''})", "dim"),
    )


def _row(result: Result, column: int, width: int) -> Text:
    row = Text.assemble(
        "  ", (f"{result.verdict:<{_VERDICT_WIDTH}}", _STYLES[result.verdict]), "  ", one_line(result.id)
    )
    if result.verdict is not Verdict.PROVED:
        why = one_line(("control: " if wording.is_control(result) else "") + wording.reason(result))
        row.append(" " * max(column - len(result.id), 0) + "  ")
        row.append(shortened(why, max(width - len(row), 60)), "dim")
    return row


def _labelled(lines: Iterable[tuple[str, str]], indent: int = 2) -> Iterator[Text]:
    for label, text in lines:
        for number, line in enumerate(printable(text).strip("\n").splitlines()):
            lead = f"{'' if number else label:<{_LABEL_WIDTH}}"
            yield Text.assemble(" " * indent, (lead, "dim"), line)


def _heading(result: Result) -> Iterator[Text]:
    note = wording.expectation(result)
    yield Text.assemble(
        ("" if result.passed else "FAILED ", "bold red"),
        (one_line(result.id), "bold"),
        ": ",
        (str(result.verdict), f"bold {_STYLES[result.verdict]}"),
        f" ({note})" if note else "",
    )
    yield from _labelled(
        [("title", result.title), ("where", result.where), ("file", wording.location(result))]
    )
    yield from _labelled(wording.statement_lines(result.statement))


def _reason(result: Result) -> Iterator[Text]:
    witness = result.witness
    if result.verdict is Verdict.REFUTED and witness and witness.point:
        lines = [("false at", wording.point_text(witness.point)), *wording.witness_lines(witness)[1:]]
    else:
        lines = [("why", wording.reason(result)), *(wording.witness_lines(witness) if witness else ())]
        lines = [line for line in lines if line[0] not in ("at", "undefined")]
    first, *rest = _labelled(lines) if any(text for _, text in lines) else [Text()]
    first.stylize("bold")
    yield from (first, *rest)


def _failure_lines(result: Result) -> Iterator[Text]:
    yield from _heading(result)
    yield from _reason(result)
    if result.witness is None:
        yield from _labelled([("uses", ", ".join(result.uses))])
        for item in result.evidence:
            if not wording.is_attachment(item):
                yield from _labelled([(str(item.kind), shortened(one_line(_summary(item)), 300))])


def _short_lines(result: Result) -> Iterator[Text]:
    if result.passed:
        yield from (*_heading(result), *_reason(result))
    else:
        yield from _failure_lines(result)


def _summary(item: Evidence) -> str:
    detail = wording.detail(item)
    return f"{item.method}: {wording.finding(item)}" + (f" ({detail})" if detail else "")


def _claim_lines(result: Result) -> Iterator[Text]:
    yield from _heading(result)
    argument = f"(not machine-checked) {result.argument}" if result.argument else ""
    yield from _labelled([("supplied", result.supplied), ("note", result.note)])
    yield from _labelled([("uses", ", ".join(result.uses)), ("argument", argument)])
    yield from _reason(result)
    if result.witness:
        yield from _labelled([("trusts", ", ".join(result.trusts)), ("reproduce", result.witness.script)])
    for item in result.evidence:
        if not wording.is_attachment(item):
            yield Text()
            yield from _evidence_lines(item, result)
        for table in item.tables:
            yield Text()
            yield from _table_lines(table)


def _evidence_lines(item: Evidence, result: Result) -> Iterator[Text]:
    yield Text.assemble("  ", (f"{item.kind}, {one_line(item.method)}: ", "bold"), wording.finding(item))
    lines = [("detail", wording.detail(item))]
    if item.witness and item.witness != result.witness:
        lines += wording.witness_lines(item.witness, rigorous=item.outcome is not Outcome.SUSPECT)
    yield from _labelled([*lines, *wording.particulars(item), ("trusts", ", ".join(item.trusts))], 4)
    if item.proof and item.outcome is not Outcome.DISMISSED:
        yield from _proof_lines(item.proof)


def _proof_lines(proof: tuple[Step, ...]) -> Iterator[Text]:
    tree = outline(proof, PROOF_STEPS)
    for depth, node in tree.walk():
        margin = "    " + "  " * depth
        goal = shortened(one_line(node.step.goal), 400)
        if node.repeated:
            yield Text.assemble(margin, goal, (f"  [step {node.number}]", "dim"))
            continue
        given = shortened(one_line(", ".join(node.assumed)), 400)
        note = shortened(one_line(node.step.note), 200)
        yield Text.assemble(
            margin,
            (f"{node.number}. ", "dim"),
            (f"given {given}: " if given else "", "dim"),
            goal,
            (f"  [{one_line(node.step.rule)}{f': {note}' if note else ''}]", "cyan"),
        )
        if node.omitted:
            yield Text(f"{margin}  ... {counted(node.omitted, 'more premise')}", "dim")
    if tree.shown < tree.total:
        yield Text(f"    {tree.shown} of {tree.total:,} steps are shown; --json saves them all", "dim")


def _table_lines(table: Table) -> Iterator[Text]:
    rows = [[one_line(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(max(map(len, rows)))]
    yield Text(f"  {one_line(table.title)}", "bold")
    for number, row in enumerate(rows):
        cells = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False))
        yield Text(f"    {cells}".rstrip(), "" if number else "dim")
