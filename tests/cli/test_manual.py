"""The examples of docs/command-line.md, in order, in one folder."""

import doctest
import re
import shlex
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/command-line.md"


def test_the_commands_print_what_the_page_shows(claimkit):
    sessions = "".join(re.findall(r"```console\n(.*?)```", PAGE.read_text(), re.DOTALL))
    examples = [example.partition("\n") for example in re.split(r"^\$ ", sessions, flags=re.MULTILINE)[1:]]
    assert {line.split()[1] for line, _, _ in examples} == {"try", "new", "check", "show", "audit", "report"}
    for line, _, shown in examples:
        command, _, file = line.partition(" > ")
        ran = claimkit(*shlex.split(command)[1:])
        if file:
            Path(file).write_text(ran.out)
        printed = ran.err + ("" if file else ran.out)
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"{line}\n{printed}"
