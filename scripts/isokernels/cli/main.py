"""The entry point of the `isokernels` command. It imports only the subcommand that it runs."""

import signal
import sys
from importlib import import_module
from importlib.metadata import version

from isokernels.errors import ConfigError
from isokernels.terminal import configure_standard_streams, escape_control_characters, print_lines

HELP = """\
Measure how fast the test error falls with the size of the training set.

  isokernels all                      reproduce the paper in results/, figures/
  isokernels single_interface         make one experiment's tables and figure
  isokernels mine.yaml                run your own experiments
  isokernels plan [EXPERIMENT ...]    list the experiments, and the work left
  isokernels verify                   compare the run with the published one
  isokernels --report report.html     collect a finished run in one page
  isokernels curve FILE --label NAME  measure beta on a data file
  isokernels fit-curve FILE           fit beta to a table of sizes and errors
  isokernels redraw NAME [mine.yaml]  draw a published figure with your look

The last three have their own --help. The others take:
  --config preset=quick  smaller runs; preset=cluster gives larger ones
  --configfile FILE      your own experiments
  --directory DIR        keep the outputs in DIR
  --cores N              use N cores, and not all of them
  --profile slurm        submit the jobs to SLURM
  --keep-going           after a failure, finish everything else
  --dry-run, --verbose   list the jobs and run none; show the full log

Other arguments go to Snakemake (--help-snakemake). --version gives the version.
After a kill or a failure, the same command resumes the run."""

_SUBCOMMAND_MODULES = {
    "curve": "curve_command",
    "fit-curve": "fit_curve_command",
    "redraw": "redraw_command",
}


def main() -> None:
    """Run the command in `sys.argv`. Invalid input and Ctrl-C end it with one line."""
    configure_standard_streams()
    try:
        _dispatch_command(sys.argv[1:])
    except (ConfigError, OSError) as error:
        sys.exit(f"isokernels: {escape_control_characters(error)}")
    except KeyboardInterrupt:
        print_lines(["isokernels: stopped"], sys.stderr)
        sys.exit(128 + signal.SIGINT)


def _dispatch_command(arguments: list[str]) -> None:
    if arguments and arguments[0] in _SUBCOMMAND_MODULES:
        import_module(f"isokernels.cli.{_SUBCOMMAND_MODULES[arguments[0]]}").main(arguments[1:])
    elif arguments in ([], ["help"]) or {"-h", "--help"} & set(arguments):
        print(HELP)
    elif {"-v", "--version"} & set(arguments):
        print(f"isokernels {version('isokernels')}")
    else:
        import_module("isokernels.cli.workflow_command").main(arguments)
