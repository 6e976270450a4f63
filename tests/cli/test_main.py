import sys
from importlib.metadata import version
from types import SimpleNamespace

import pytest

from isokernels.cli.main import main

SUBCOMMANDS = ["curve", "fit-curve", "redraw"]


@pytest.fixture
def call_main(monkeypatch):
    """A function that runs a command line, with `subcommand_main` in place of its subcommand."""

    def run_command_line(line, subcommand_main=None):
        arguments = line.split()
        if subcommand_main:
            module = f"isokernels.cli.{arguments[0].replace('-', '_')}_command"
            monkeypatch.setitem(sys.modules, module, SimpleNamespace(main=subcommand_main))
        monkeypatch.setattr(sys, "argv", ["isokernels", *arguments])
        main()

    return run_command_line


@pytest.mark.parametrize("line", ["", "--help", "plan -h"])
def test_help_lists_subcommands_on_one_screen(call_main, capsys, line):
    call_main(line)
    text = capsys.readouterr().out
    assert len(text.splitlines()) <= 24
    assert max(map(len, text.splitlines())) <= 80
    assert all(f"isokernels {name} " in text for name in SUBCOMMANDS)


def test_version_is_that_of_package(call_main, capsys):
    call_main("--version")
    assert capsys.readouterr().out == f"isokernels {version('isokernels')}\n"


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_subcommand_receives_remaining_arguments(call_main, name):
    calls = []
    call_main(f"{name} a.csv --label y --help", calls.append)
    assert calls == [["a.csv", "--label", "y", "--help"]]


def test_keyboard_interrupt_prints_one_line(call_main, capsys):
    def raise_interrupt(arguments):
        raise KeyboardInterrupt

    with pytest.raises(SystemExit) as caught:
        call_main("curve a.csv", raise_interrupt)
    assert caught.value.code == 130
    assert capsys.readouterr() == ("", "isokernels: stopped\n")
