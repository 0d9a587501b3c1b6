"""Events, messages, folders and mistakes, as a front end meets them."""

import json

import numpy as np
import pytest
from workflow.binding import ERROR, NOTE, PROGRESS, REPORT, WARNING, Job, JobError

from workflow import binding

RNG = np.random.default_rng(0)
HEAT = RNG.normal(size=60)
SURVEY = {"species": HEAT[:, None] + RNG.normal(size=(60, 4)) > 0, "env": {"heat": HEAT}}


def as_keyword(option, value):
    name = option.replace("-", "_")
    return f"`{name}`" if value is None else f"`{name}={value}`"


def test_events_come_in_order_with_codes_and_options(context):
    job = Job("sdm cv", SURVEY, on=context, factors="1,2", max_epochs=2, dropout=0.1)
    results = job.run()
    assert {NOTE, PROGRESS, REPORT, WARNING} == {event[0] for event in job.events}
    warnings = [event[1:] for event in job.events if event[0] == WARNING]
    assert [message for message, _, _ in warnings] == results.summary["warnings"]
    assert [code for _, code, _ in warnings] == results.summary["warning_codes"]
    assert ("no-effect", "hidden") in [(code, option) for _, code, option in warnings]
    assert ("not-converged", "max-epochs") in [(code, option) for _, code, option in warnings]
    assert "".join(event[1] + "\n" for event in job.events if event[0] == REPORT) == results.report


def test_a_quiet_job_still_warns(context):
    job = Job("sdm cv", SURVEY, on=context, factors=1, max_epochs=2, quiet="yes")
    job.run()
    assert {WARNING, REPORT} == {event[0] for event in job.events}


def test_an_error_is_the_last_event(context):
    job = Job("sdm fit", SURVEY | {"species": np.full((60, 4), 3)}, on=context, spell=as_keyword)
    with pytest.raises(
        JobError, match="pass `presence=yes` to count.* or use `family=poisson` or"
    ) as failure:
        job.run()
    assert job.events[-1] == (ERROR, str(failure.value), "input", "presence")


def test_a_front_end_spells_options_but_the_summary_does_not(context):
    job = Job("sdm fit", SURVEY, on=context, spell=as_keyword, factors=1, max_epochs=2)
    stored = job.run().summary["warnings"]
    assert "the fit stopped before converging; raise --max-epochs" in stored
    assert "the fit stopped before converging; raise `max_epochs`" in [event[1] for event in job.events]
    with pytest.raises(JobError, match=r"no option `plot`; did you mean `plots=no`\?"):
        Job("sdm fit", spell=as_keyword, plot="no")


@pytest.mark.parametrize(
    ("command", "inputs", "options", "words"),
    [
        ("sdm fti", {}, {}, "did you mean 'sdm fit'"),
        ("advise", {}, {}, "followed by a fit or cv"),
        ("advise sdm predict", {}, {}, "followed by a fit or cv"),
        ("sdm fit", {"soils": "s.csv"}, {}, "no input 'soils'; it takes species, env, coords"),
        ("sdm fit", {}, {"factors": "1,2"}, "lists and ranges are for cv"),
        ("sdm fit", SURVEY, {"env": "env.csv"}, "takes one 'env', and has been given two"),
        ("image predict", {"visibilities": "v.npz"}, {}, "needs its input 'image'"),
        ("sdm cv", SURVEY, {"shard": "0/2"}, "give all of them one --out"),
    ],
)
def test_mistakes(command, inputs, options, words):
    with pytest.raises(JobError, match=words):
        Job(command, inputs, **options).run()


def test_a_failure_that_was_ignored_stops_the_start():
    job = Job("sdm fit", SURVEY)
    assert binding.library.gfold_job_set(job.handle, b"factors", b"many") != 0
    with pytest.raises(JobError, match="--factors"):
        job.start()
    assert job.next(0)
    assert job.events[0][0] == ERROR


def test_a_job_runs_once(context):
    job = Job("sdm simulate", on=context, sites=10)
    job.run()
    for again in (job.start, lambda: job.add("env", "env.csv")):
        with pytest.raises(JobError, match="runs only once"):
            again()


def test_a_context_keeps_its_kernels_and_its_own_options(context):
    for _ in range(2):
        results = Job("sdm fit", SURVEY, on=context, plots="no").run()
    assert results.number("seconds.compile") == 0
    with pytest.raises(JobError, match="leave out --device"):
        Job("sdm fit", SURVEY, on=context, device="cpu").run()


def test_numbers_of_the_summary(context):
    results = Job("sdm fit", SURVEY, on=context, plots="no").run()
    assert (results.number("sites"), results.number("converged")) == (60, 1)
    assert results.number("log_likelihood") == pytest.approx(results.summary["log_likelihood"], rel=1e-14)
    for keys in ("sights", "options", "sites.0", "warnings.9"):
        with pytest.raises(JobError, match=f"no number at '{keys}'"):
            results.number(keys)
    with pytest.raises(JobError, match="no image or table 'image'; they hold model.npz, coefficients.csv"):
        results.array("image")


def test_results_are_written_by_the_rules_of_out(context, tmp_path):
    first, other = (
        Job("sdm fit", SURVEY, on=context, factors=1, plots=plots, seed=seed).run()
        for plots, seed in (("yes", 0), ("no", 1))
    )
    for _ in range(2):
        first.write(tmp_path / "a" / "b")
    assert {path.name: path.read_bytes() for path in (tmp_path / "a" / "b").iterdir()} == {
        name: first.bytes(name) for name in first.names
    }
    with pytest.raises(JobError, match="holds the results of another run"):
        other.write(tmp_path / "a" / "b")
    other.write(tmp_path / "a" / "b", overwrite=True)
    assert sorted(path.name for path in (tmp_path / "a" / "b").iterdir()) == sorted(other.names)


def test_a_search_of_arrays_resumes_from_its_folder(context, tmp_path):
    runs = [
        Job("sdm cv", SURVEY, on=context, factors="0,1", plots="no", out=tmp_path).run() for _ in range(2)
    ]
    assert [run.number("tasks.reused") for run in runs] == [0, 10]
    changed = SURVEY | {"env": {"heat": -HEAT}}
    with pytest.raises(JobError, match="holds the results of another run"):
        Job("sdm cv", changed, on=context, factors="0,1", plots="no", out=tmp_path).run()


def test_jobs_run_side_by_side(context):
    jobs = [Job("sdm fit", SURVEY, on=context, seed=index % 2).start() for index in range(4)]
    loadings = [job.finish().bytes("loadings.csv") for job in jobs]
    assert loadings[:2] == loadings[2:]
    assert loadings[0] != loadings[1]


def test_a_job_without_a_folder_leaves_no_file(context, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    assert Job("sdm cv", SURVEY, on=context, factors="0,1").run().bytes("cv.png").startswith(b"\x89PNG")
    assert list(tmp_path.iterdir()) == []


def test_the_commands_describe_themselves(gridfold):
    commands = {command["name"]: command for command in json.loads(gridfold("describe", "json").stdout)}
    assert [item["name"] for item in commands["sdm cv"]["inputs"]] == [
        "species",
        "env",
        "coords",
        "traits",
        "phylogeny",
        "fold-labels",
    ]
    assert "image.fits" in commands["image cv"]["results"]
    for name, tunable in (("image fit", False), ("image cv", True)):
        options = {option["name"]: option for option in commands[name]["options"]}
        assert (options["tsv"]["tunable"], options["likelihood"]["default"]) == (tunable, "auto")


def test_results_that_a_later_run_has_replaced_are_refused(context, tmp_path):
    first, second = (
        Job("sdm fit", SURVEY, on=context, seed=seed, plots="no", out=tmp_path / "fit", overwrite="yes").run()
        for seed in (0, 1)
    )
    for read in (
        lambda: first.array("loadings"),
        lambda: first.bytes("loadings.csv"),
        lambda: first.write(tmp_path / "copy"),
    ):
        with pytest.raises(JobError, match="replaced or removed since this job wrote it"):
            read()
    assert {name: second.bytes(name) for name in second.names} == {
        path.name: path.read_bytes() for path in (tmp_path / "fit").iterdir()
    }


@pytest.mark.parametrize(
    ("name", "words"), [("--seed", "without its dashes"), ("no-plots", "switch 'plots' off")]
)
def test_an_option_spelt_as_on_the_command_line(name, words):
    job = Job("sdm fit")
    with pytest.raises(JobError, match=words):
        binding.call("job_set", job.handle, name, "1")


def test_what_was_given_but_not_used_is_named(context):
    named = {"heat": binding.Labelled(HEAT, [f"plot{index}" for index in range(60)])}
    job = Job("sdm fit", SURVEY | {"env": named}, on=context, factors=0, plots="no")
    job.run()
    assert any("species does not name its sites" in event[1] for event in job.events)
    u, v = RNG.normal(0, 1e5, (2, 100))
    job = Job(
        "image info",
        {"visibilities": {"uu": u, "vv": v, "data": u * 0j + 1, "weight": u * 0 + 1, "flags": u > 0}},
    )
    job.run()
    assert "unapplied-flags" in [event[2] for event in job.events]
