"""What introspection and type checkers see of the public functions."""

import inspect
import pydoc
import re
import subprocess
import sys
from datetime import date
from pathlib import Path
from typing import get_type_hints

import pytest
from pydantic import Field

import relsets
from relsets.api.signatures import expose_options
from relsets.api.stubs import STUB_PATH, generate_stub
from relsets.options.base import Options

FUNCTION_NAMES = [name for name in relsets.__all__ if name.islower()]
CALLER_SOURCE = """\
import relsets
relsets.expand("oak", source="sample", top=3, since="2024-01-01", stop_words=["elm"])
relsets.expand("oak", sorce="sample")
relsets.expand("oak", top="three")
relsets.expand("oak", method="unknown")
relsets.expand_batch([["oak", "elm"]], explain=True)
"""


@pytest.mark.parametrize("name", FUNCTION_NAMES)
def test_every_parameter_is_typed_and_documented(name):
    function = getattr(relsets, name)
    parameters = inspect.signature(function).parameters
    assert "options" not in parameters
    assert set(get_type_hints(function)) == {*parameters, "return"}
    assert re.findall(r"^(\w+)\n    \S", inspect.getdoc(function), re.M) == list(parameters)


def test_help_shows_an_option_with_its_type_default_and_description():
    text = pydoc.render_doc(relsets.expand, renderer=pydoc.plaintext)
    assert "source: str = 'wikipedia'" in text
    assert re.search(r"\n +source\n +.*`sample`", text)


def test_a_new_field_becomes_a_keyword():
    class ExampleOptions(Options):
        name: str
        day: date | None = Field(None, description="A day.")

    @expose_options(ExampleOptions)
    def describe_options(name: str, **options: object) -> str:
        """Describe."""
        return f"{name} {options}"

    assert str(inspect.signature(describe_options)) == (
        "(name: str, *, day: datetime.date | str | None = None) -> str"
    )
    assert describe_options.__doc__ == "Describe.\n\nParameters\n----------\nday\n    A day."
    assert describe_options("a") == "a {}"  # defaults stay unset, which the models distinguish


def test_dir_lists_the_functions_without_importing_them():
    script = "import relsets, sys; print(*dir(relsets)); assert 'polars' not in sys.modules"
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in names if not name.startswith("_")] == sorted(relsets.__all__)


def test_the_stub_is_current():
    assert STUB_PATH.read_text(encoding="utf-8") == generate_stub(), (
        "run `python -m relsets.api.stubs`"
    )


def test_mypy_rejects_a_wrong_keyword_and_a_wrong_type(tmp_path):
    pytest.importorskip("mypy")
    # Only the stub and the frame protocol are checked: following other imports takes a minute.
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nmypy_path = {Path(relsets.__file__).parents[1]}\nfollow_imports = skip\n"
        "[mypy-relsets,relsets.api.frames]\nfollow_imports = silent\n"
    )
    (tmp_path / "caller.py").write_text(CALLER_SOURCE)
    command = [sys.executable, "-m", "mypy", "caller.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = re.findall(r"^caller.py:(\d+): error: .*\[([\w-]+)\]$", output, re.M)
    assert errors == [("3", "call-arg"), ("4", "arg-type"), ("5", "arg-type")], output
