"""The options of `isokernels curve`, and their mapping to and from the keys of a config."""

import argparse
import shlex
from dataclasses import fields
from typing import Any

import yaml

from isokernels.errors import ParameterError, Setting
from isokernels.io.data_file import DataFile

_CASE_KEYS = ("task", "C", "ridge", "scoring", "sizes", "realizations", "test_points", "seed")
_KERNEL_KEYS = ("name", "bandwidth", "nu", "exponent")
_OPTION_BY_KEY = {
    "data.path": "FILE",
    "kernel.name": "--kernel",
    "estimator.class": "--estimator",
    "estimator.params": "--param",
}


def format_option_setting(setting: Setting) -> str:
    """Return `setting` as an option of the command, such as `--split blocks`."""
    name = setting.key.removeprefix("data.").removeprefix("kernel.").partition(".")[0]
    option = _OPTION_BY_KEY.get(setting.key, f"--{name.replace('_', '-')}")
    if setting.value is False:
        return option.replace("--", "--no-")
    if setting.value is None or setting.value is True:
        return option
    return f"{option} {shlex.quote(str(setting.value))}"


def create_parser() -> argparse.ArgumentParser:
    """Return the parser. An option that is omitted is None, so the config's default applies."""
    parser = argparse.ArgumentParser(
        "isokernels curve",
        usage="%(prog)s FILE --label NAME [options]",
        description="Measure how the test error on a data set falls with the number of training "
        "rows. Print its exponent, and write a figure, a table and a JSON file.",
    )
    parser.add_argument("path", metavar="FILE", help="a table, an .npz, or a LIBSVM or IDX file")
    repeated: dict[str, Any] = {"nargs": "+", "action": "extend"}
    number: dict[str, Any] = {"type": float, "metavar": "X"}
    count: dict[str, Any] = {"type": int, "metavar": "N"}

    add = parser.add_argument_group("the file").add_argument
    add("--label", metavar="NAME", help="the column to predict")
    add(
        "--positive",
        **repeated,
        metavar="NAME",
        help="classes that count as +1; by default, one-vs-one",
    )
    add("--ignore", **repeated, metavar="NAME", help="columns that are not features")
    add(
        "--keep",
        **repeated,
        metavar="NAME",
        help="columns that are features, although a check rejects them",
    )
    add("--test", metavar="FILE", help="a separate test set")
    add("--standardize", action=argparse.BooleanOptionalAction, help="scale to unit variance")
    add("--components", **count, help="keep N principal components")
    add("--header", type=_parse_header, metavar="LINE", help="the line that names the columns")
    add(
        "--no-header",
        dest="header",
        action="store_const",
        const=False,
        help="columns are 1, 2, ...",
    )
    add("--separator", metavar="CHAR", help="one character, tab or space; by default detected")
    add("--decimal", choices=".,", metavar="CHAR", help="the decimal mark; by default detected")
    add("--encoding", metavar="NAME", help="by default utf-8")

    add = parser.add_argument_group("the splits").add_argument
    add("--groups", metavar="NAME", help="a column of subjects, whose rows stay together")
    add("--split", choices=["auto", "shuffle", "blocks"], help="auto stops on dependent rows")
    add("--duplicates", choices=["auto", "keep", "merge"], help="what to do with equal rows")

    add = parser.add_argument_group("the estimator").add_argument
    add("--task", choices=["classification", "regression"], help="by default the estimator's")
    add("--categorical", action="store_true", default=None, help="the labels are classes")
    add("--kernel", dest="name", metavar="NAME", help="by default laplace")
    add("--bandwidth", **number, help="by default chosen from the data")
    add("--nu", **number, help="of a matern kernel")
    add("--exponent", **number, help="of a gamma_exponential or power kernel")
    add("--C", "-C", **number, help="a soft margin, for noisy labels")
    add("--ridge", **number, help="a ridge, for noisy targets")
    add("--estimator", metavar="CLASS", help="in place of a kernel, such as sklearn.svm.SVC")
    add("--param", **repeated, metavar="KEY=VALUE", help="parameters of the estimator, in YAML")
    add("--plugins", **repeated, metavar="FILE", help="Python files with kernels or estimators")

    group = parser.add_argument_group("the curve")
    add = group.add_mutually_exclusive_group().add_argument
    add("--sizes", type=int, nargs="+", metavar="P", help="by default, halvings of the file")
    add("--max-size", type=int, metavar="P", help="the largest of those halvings")
    add = group.add_argument
    add("--scoring", metavar="NAME", help="a scikit-learn scorer, such as roc_auc")
    add("--realizations", **count, help="the number of splits, by default 8")
    add("--test-points", **count, help="the maximum number of rows to test on")
    add("--seed", **count, help="by default 0")
    add("--cores", **count, help="fit in N single-threaded processes")
    add("--error", **number, help="also forecast the rows that this error needs")
    add("--output", "-o", metavar="STEM", help="of the files written; by default FILE-curve")
    return parser


def create_config_entry(options: argparse.Namespace) -> dict[str, Any]:
    """Return the experiment that `options` describe, as a config would have it."""

    def collect_options(*keys: str) -> dict[str, Any]:
        return {key: value for key in keys if (value := getattr(options, key, None)) is not None}

    data = collect_options(*(field.name for field in fields(DataFile))) | {"model": "file"}
    entry: dict[str, Any] = {"task": "classification", "data": data}
    if kernel := collect_options(*_KERNEL_KEYS):
        entry["kernel"] = kernel
    if options.estimator:
        from sklearn.base import is_regressor

        from isokernels.study.estimator_spec import create_estimator, parse_estimator_spec

        params = dict(map(_parse_param, options.param or ()))
        entry["estimator"] = spec = parse_estimator_spec(
            {"class": options.estimator, "params": params}
        )
        entry["task"] = "regression" if is_regressor(create_estimator(spec)) else "classification"
    elif options.param:
        raise ValueError("--param sets parameters of --estimator, which is missing")
    return entry | collect_options(*_CASE_KEYS)


def _parse_header(text: str) -> int | bool:
    """Return a line number, or a boolean as a config spells it."""
    return text.lower() == "true" if text.lower() in ("false", "true") else int(text)


def _parse_param(text: str) -> tuple[str, Any]:
    key, separator, raw_value = text.partition("=")
    try:
        if separator:
            return key, None if raw_value == "None" else yaml.safe_load(raw_value)
    except yaml.YAMLError:
        pass
    raise ParameterError(Setting("estimator.params", text), " must be KEY=VALUE, such as C=10")
