"""What is printed never reaches a result, whichever standard streams are closed."""

import json
import os
import subprocess

import pytest
from cli.jobs import TASKS, environment, records, score_bytes, summary

CLOSED = ["2>&-", ">&-", ">&- 2>&-", "<&- 2>&-", "<&- >&- 2>&-"]


def run_closed(programs, closed, *words):
    command = ["sh", "-c", f'exec "$@" {closed}', "-", programs / "gridfold", *map(str, words)]
    subprocess.run(command, env=environment(), check=True, capture_output=True)


@pytest.fixture(scope="module")
def prediction(gridfold, tmp_path_factory):
    """A command that warns while its result is open, and that result."""
    folder = tmp_path_factory.mktemp("prediction")
    (folder / "y.csv").write_text("a,b\n" + "0,1\n1,0\n1,1\n0,0\n" * 3)
    (folder / "x.csv").write_text("x\n" + "1\n2\n3\n" * 4)
    (folder / "new.csv").write_text("site,x\np,1\nq,NA\n")
    survey = ["--species", folder / "y.csv", "--env", folder / "x.csv"]
    gridfold("sdm", "fit", *survey, "--epochs", 2, "--no-plots", "--out", folder / "fit")
    words = ["sdm", "predict", folder / "fit/model.npz", "--env", folder / "new.csv"]
    assert "warning" in gridfold(*words, "--out", folder / "open").stderr
    return words, (folder / "open/predictions.csv").read_text()


@pytest.mark.parametrize("closed", CLOSED)
def test_a_table_holds_no_warning(programs, prediction, tmp_path, closed):
    words, expected = prediction
    run_closed(programs, closed, *words, "--out", tmp_path)
    assert (tmp_path / "predictions.csv").read_text() == expected
    assert summary(tmp_path)["warning_codes"] == ["missing-covariates"]


@pytest.mark.parametrize("closed", [CLOSED[0], CLOSED[-1]])
def test_a_journal_holds_only_records(programs, job, reference, tmp_path, closed):
    run_closed(programs, closed, *job, "--out", tmp_path)
    assert score_bytes(tmp_path) == score_bytes(reference)
    assert records(tmp_path) == [TASKS]
    (journal,) = tmp_path.glob("journal/*.jsonl")
    assert all(json.loads(line) for line in journal.read_text().splitlines())


def test_a_reader_that_has_gone_costs_no_result(programs, prediction, tmp_path):
    words, expected = prediction
    reader, writer = os.pipe()
    os.close(reader)
    command = [programs / "gridfold", *words, "--out", tmp_path]
    status = subprocess.run(command, stdout=writer, stderr=writer, check=False).returncode
    os.close(writer)
    assert status == 1
    assert (tmp_path / "predictions.csv").read_text() == expected
