"""Argument parsing."""

import subprocess
import sys

import pytest
from cyclopts.bind import _parse_kw_and_flags

from relsets.cli.app import COMMANDS, app

COMMAND_NAMES = [command.__name__.replace("_", "-") for command in COMMANDS]


def get_arguments(command_name):
    return app[command_name].assemble_argument_collection(default_parameter=app.default_parameter)


def list_multi_value_options():
    return [
        (command_name, argument.name)
        for command_name in COMMAND_NAMES
        for argument in get_arguments(command_name)
        if argument.name.startswith("--") and "list[" in str(argument.hint)
    ]


def test_the_list_options_are_found():
    expected = {("expand", "--stop-words"), ("expand", "--not"), ("index", "--skip")}
    assert expected <= set(list_multi_value_options())


@pytest.mark.parametrize(("command_name", "option"), list_multi_value_options())
def test_a_list_option_takes_several_words_and_may_be_repeated(command_name, option):
    arguments = get_arguments(command_name)
    tokens = [option, "a=1", "b=2", option, "c=3"]
    unused_tokens = _parse_kw_and_flags(arguments, tokens)[0]
    [argument] = [argument for argument in arguments if argument.name == option]
    assert [token.value for token in argument.tokens] == ["a=1", "b=2", "c=3"]
    assert unused_tokens == []


@pytest.mark.parametrize(
    "tokens",
    [
        "bp --stop-words stocks oil data",
        "bp --stop-words=stocks oil data",
        "--stop-words stocks oil data --top 3 bp",
        "--stop-words stocks oil --stop-words data -- bp",
    ],
)
def test_stop_words_are_not_seeds(tokens):
    _, bound, _ = app.parse_args(["expand", *tokens.split()], exit_on_error=False)
    assert bound.args == ("bp",)
    assert bound.kwargs["options"].stop_words == ["stocks", "oil", "data"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["expand", "bp", "--stop-words"], "--stop-words"),
        (["expand", "bp", "--max-requests", "0"], "--max-requests: Input should be greater"),
        (["sql", "select 'caf\udce9'"], "argument 2 is not UTF-8"),
    ],
)
def test_a_usage_error_is_one_line(cli, arguments, expected):
    result = cli(*arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert expected in result.err


def test_a_command_that_imported_a_models_libraries_exits_silently():
    program = "import torch.utils._triton as t, relsets.cli as c; t.has_triton_package(); c.main()"
    process = subprocess.run([sys.executable, "-c", program, "--help"], capture_output=True)
    assert (process.returncode, process.stderr) == (0, b"")
