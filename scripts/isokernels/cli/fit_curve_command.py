"""`isokernels fit-curve`: the exponent and forecasts of errors that were measured elsewhere."""

import argparse
import math
import sys
from typing import TYPE_CHECKING

from isokernels.errors import ParameterError, Setting

if TYPE_CHECKING:
    from isokernels.analysis.fitting import FittedCurve

_DEFAULT_FACTORS = (2, 8)  # of the largest size, forecast unless --size or --error is given
_READER_OPTIONS = ("separator", "decimal", "encoding", "header")


def main(arguments: list[str]) -> None:
    """Print the fit and the forecasts that the command-line `arguments` request."""
    options = _create_parser().parse_args(arguments)
    from isokernels.analysis.forecasts import format_error_forecast, format_size_forecast

    try:
        curve = _fit_table(options)
    except ParameterError as error:
        sys.exit(f"isokernels fit-curve: {error.format_message(_format_option)}")
    except (ValueError, OSError, MemoryError) as error:
        sys.exit(f"isokernels fit-curve: {error}")
    if not options.size and not options.error:
        options.size = [factor * int(curve.sizes[-1]) for factor in _DEFAULT_FACTORS]
    print(curve)
    for size in options.size:
        print(format_error_forecast(curve, size))
    for target_error in options.error:
        print(format_size_forecast(curve, target_error))


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "isokernels fit-curve",
        usage="%(prog)s FILE [--error X] [--size N] [options]",
        description="Print the exponent and forecasts of test errors that you measured. "
        "No file is written.",
    )
    add = parser.add_argument
    add("path", metavar="FILE", help="a table with the columns size and error, one row per run")
    for option, metavar, meaning in [
        ("--error", "X", "forecast the training rows that this error needs; may be repeated"),
        ("--size", "N", "forecast the error at this many training rows; may be repeated"),
    ]:
        add(
            option, type=_parse_positive, action="append", default=[], metavar=metavar, help=meaning
        )
    add(
        "--baseline-error",
        type=_parse_positive,
        metavar="X",
        help="the error of a constant prediction; sizes that do no better are not fitted",
    )
    add = parser.add_argument_group("the file").add_argument
    add("--separator", metavar="CHARACTER", help="by default detected")
    add("--decimal", choices=".,", metavar=",", help="for decimal commas")
    add("--encoding", default="utf-8", metavar="NAME", help="by default utf-8")
    add("--header", type=int, default=True, metavar="LINE", help="the line that names the columns")
    return parser


def _parse_positive(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"must be a number greater than 0, not {text!r}")
    return value


def _format_option(setting: Setting) -> str:
    """Return `setting` as this command spells it."""
    name = setting.key.rpartition(".")[2]
    if name == "header" and setting.value is False:
        return "a header with the columns size and error"
    option = f"--{name}" if name in _READER_OPTIONS else {"path": "FILE"}.get(name, name)
    return option if setting.value is None else f"{option} {setting.value!r}"


def _fit_table(options: argparse.Namespace) -> "FittedCurve":
    """Read the columns `size` and `error` of `options.path`, and fit them."""
    import pandas as pd

    from isokernels.analysis import fitting
    from isokernels.io.tables import read_frame

    reader_options = {name: getattr(options, name) for name in _READER_OPTIONS}
    frame, line_numbers = read_frame(options.path, **reader_options)
    columns = []
    for name, find_invalid, requirement in [
        ("size", fitting.find_invalid_size, fitting.SIZE_REQUIREMENT),
        ("error", fitting.find_invalid_error, fitting.ERROR_REQUIREMENT),
    ]:
        if name not in frame:
            raise ValueError(
                f"{options.path} has no column {name!r}, only {list(frame)[:20]}. "
                "Name the columns size and error in its header"
            )
        columns.append(pd.to_numeric(frame[name], errors="coerce").to_numpy(float))
        if (row := find_invalid(columns[-1])) is not None:
            cell = frame[name].tolist()[row]
            raise ValueError(
                f"{options.path}, line {line_numbers[row]}: {name} is "
                f"{'missing' if pd.isna(cell) else repr(cell)}, but {requirement}"
            )
    return fitting.fit_learning_curve(*columns, baseline_error=options.baseline_error)
