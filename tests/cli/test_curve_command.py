import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from isokernels import HardMarginSVC, Stripe, learning_curve, load_learning_curve
from isokernels.cli import curve_command
from isokernels.cli.curve_outputs import choose_outputs

X, Y = Stripe(3).sample(200, np.random.default_rng(0))


@pytest.fixture(autouse=True)
def data_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(X, columns=list("abc")).assign(y=Y).to_csv("d.csv", index=False)
    return tmp_path


def run_curve(arguments=""):
    curve_command.main(["d.csv", "--label", "y", "--realizations", "3", *arguments.split()])


@pytest.mark.integration
def test_outputs_hold_numbers_of_library(data_directory, capsys):
    run_curve("--max-size 120 --error 0.01")
    expected, output = (
        learning_curve(HardMarginSVC(), X, Y, [30, 60, 120], 3),
        capsys.readouterr().out,
    )
    assert f"β = {expected.beta:.3f} (95%: {expected.interval[0]:.3f}" in output
    assert f"{expected.samples_for(0.01):,.0f}" in output
    table = pd.read_csv("d-curve.csv").query("observable == 'test_error'")
    np.testing.assert_allclose(table[["p", "mean", "sem"]], expected.table)
    assert (load_learning_curve("d-curve.json") - expected).interval == (0, 0)
    assert (data_directory / "d-curve.png").read_bytes().startswith(b"\x89PNG")

    run_curve("--estimator sklearn.linear_model.Ridge --param alpha=1e-2 --cores 2")
    expected = learning_curve(Ridge(alpha=0.01), X, Y, realizations=3)
    np.testing.assert_allclose(load_learning_curve("d-curve.json").errors, expected.errors)
    (data_directory / "d.tsv").touch()
    assert choose_outputs(None, [data_directory / "d.tsv"]).csv.name == "d-curve-2.csv"


@pytest.mark.parametrize("name", ["d.csv", "mine.csv", "mine.json", "mine.pdf", "mine.png"])
def test_file_of_user_is_never_replaced(data_directory, name, capsys):
    path = data_directory / name
    if not path.exists():
        path.write_text("mine")
    content, names = path.read_bytes(), set(data_directory.iterdir())
    with pytest.raises(SystemExit, match=rf"{name} .*--output"):
        run_curve(f"-o {path.stem}")
    assert (path.read_bytes(), set(data_directory.iterdir())) == (content, names)
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "stem"),
    [("noise_0.1.csv", "noise_0.1"), ("a.v2.csv.gz", "a.v2"), ("run.1", "run.1"), ("a9a", "a9a")],
)
def test_default_stem_drops_only_format_suffixes(data_directory, name, stem):
    assert choose_outputs(None, [data_directory / name]).pdf.name == f"{stem}-curve.pdf"


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("bare.csv", "", r"bare\.csv: .*--no-header.*--label"),
        ("data.xlsx", "", r"^isokernels curve: data\.xlsx: "),
        ("d.csv", "--kernel matern", "--nu: Field required"),
        ("d.csv", "--ridge 1", "--ridge has no meaning for classification"),
        ("d.csv", "--realizations 0", "--realizations: .*not 0"),
        ("d.csv", "--sizes 50 5000", "largest size is 5,000.*Reduce --sizes, or set --test"),
        ("d.csv", "--estimator os.getcwd", "--estimator 'os.getcwd' is not a subclass"),
        ("d.csv", "--estimator sklearn.svm.SVC --param C", "--param C must be KEY=VALUE"),
        ("d.csv", "--cores 0", "--cores must be above zero"),
    ],
)
def test_message_names_options_instead_of_config_keys(data_directory, name, arguments, message):
    for bare_name in "bare.csv", "data.xlsx":
        (data_directory / bare_name).write_text("1.5,2,a\n2.5,3,b\n")
    with pytest.raises(SystemExit, match=message):
        curve_command.main([name, "--label", "y", *arguments.split()])
