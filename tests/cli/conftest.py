import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from claimkit import cli


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def claimkit(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, in this process, so that the tests share workers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLAIMKIT_DEBUG", raising=False)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["claimkit", *map(str, words)])
        with pytest.raises(SystemExit) as exit:
            cli.main()
        ran = Ran(exit.value.code, *capsys.readouterr())
        assert "Traceback" not in ran.out + ran.err
        return ran

    return run


@pytest.fixture
def write(tmp_path):
    def put(name, text):
        path = Path(tmp_path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    return put
