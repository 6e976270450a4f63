import pytest

from isokernels.cli.fit_curve_command import main

TABLE = "run,error,size\nc,0.025,1600\na,0.1,100\nb,0.05,400\n"


@pytest.fixture
def table_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "runs.csv").write_text(TABLE)
    return path


def test_prints_beta_and_requested_forecasts_and_writes_nothing(table_path, capsys):
    main(["runs.csv", "--error", "0.01", "--size", "1e6", "--size", "2500"])
    lines = [line.split(" (95%")[0] for line in capsys.readouterr().out.splitlines()]
    assert lines == [
        "β = 0.500",
        "At 1,000,000 rows the error is 0.001",
        "At 2,500 rows the error is 0.02",
        "An error of 0.01 needs 10,000 rows",
    ]
    assert list(table_path.parent.iterdir()) == [table_path]
    assert table_path.read_text() == TABLE


def test_forecasts_two_sizes_by_default_from_decimal_commas(table_path, capsys):
    table_path.write_text(TABLE.replace(",", ";").replace(".", ","))
    main(["runs.csv"])
    output = capsys.readouterr().out
    assert "At 3,200 rows the error is 0.01768" in output
    assert "At 12,800 rows" in output


def test_explains_missing_forecast(table_path, capsys):
    main(["runs.csv", "--baseline-error", "0.026", "--error", "0.01"])
    assert "no forecast, because nothing is learned" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (TABLE.replace("error", "loss"), r"no column 'error', only \['run', 'loss', 'size'\]"),
        (TABLE.replace("0.1", ""), "line 3: error is missing"),
        (TABLE.replace("0.05", "failed"), "line 4: error is 'failed'"),
        (TABLE.replace("400", "-400"), "line 4: size is -400"),
        (TABLE.replace("400", "100"), "needs 3 distinct sizes"),
        ("", "the file is empty"),
    ],
)
def test_invalid_table_exits_with_cause(contents, message, table_path):
    table_path.write_text(contents)
    with pytest.raises(SystemExit, match=f"isokernels fit-curve: .*{message}"):
        main(["runs.csv"])


def test_missing_file_is_named(table_path):
    with pytest.raises(SystemExit, match=r"other\.csv"):
        main(["other.csv"])


@pytest.mark.parametrize("value", ["0", "nan", "many"])
def test_invalid_option_is_named(value, table_path, capsys):
    with pytest.raises(SystemExit):
        main(["runs.csv", "--size", value])
    assert f"--size: must be a number greater than 0, not '{value}'" in capsys.readouterr().err
