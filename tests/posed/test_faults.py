"""Devices and libraries that fail, loudly or in silence."""

import re
from collections import Counter

import pytest
from cli.jobs import TWO_DEVICES, score_bytes, summary
from posed.poses import layer, posed, products, routes, transforms

from cli import jobs


@pytest.mark.parametrize("stage", ["open", "upload", "launch"])
def test_a_search_outlives_its_first_device(gridfold, job, reference, tmp_path, stage):
    fault = layer(fault=stage)
    assert "failed on cpu:0" in gridfold(*job, "--out", tmp_path, env=TWO_DEVICES | fault, status=1).stderr
    gridfold(*job, "--device", "all", "--out", tmp_path, env=TWO_DEVICES | fault)
    assert score_bytes(tmp_path) == score_bytes(reference)
    result, expected = summary(tmp_path), summary(reference)
    refit = "loss" if job[0] == "image" else "log_likelihood"
    assert (result[refit], result["files"]) == (expected[refit], expected["files"])
    assert result["tasks"]["jobs_per_device"] == 1
    assert any("failed on cpu:0" in warning for warning in result["warnings"])


@pytest.mark.parametrize("fault", ["drop:VkFFT", "refuse:VkFFT", "reject:VkFFT_main"])
def test_our_fft_takes_the_place_of_vkfft(fault):
    assert routes(transforms([64], posed("mi250"))) == {"VkFFT"}
    assert routes(transforms([64], posed("mi250", fault=fault))) == {"own"}


def test_our_fft_at_every_radix():
    sizes = [4, 6, 8, 10, 14, 18, 22, 26, 30, 34, 98, 180, 2 * 211, 1024, 2310]
    assert routes(transforms(sizes, posed("m1", fault="reject:VkFFT_main"))) == {"own"}


@pytest.mark.parametrize("fault", ["drop:Xgemm", "refuse:Xgemm", "reject:Xgemm"])
def test_our_kernel_takes_the_place_of_clblast(fault):
    assert routes(products([(13, 35, 300, 0)], posed("mi250"))) == {"CLBlast"}
    assert routes(products([(13, 35, 300, 0)], posed("mi250", fault=fault))) == {"own"}


def test_our_kernel_at_every_shape():
    shapes = [(1, 1, 1, 0), (205, 16, 7, 1), (9, 130, 33, 2), (17, 3, 64, 3)]
    assert routes(products(shapes, posed("m1", fault="reject:Xgemm"))) == {"own"}


def test_a_replacement_is_reported_and_changes_no_score(gridfold, job, reference, tmp_path):
    library, kernels = ("VkFFT", "VkFFT") if job[0] == "image" else ("CLBlast", "Xgemm")
    done = gridfold(*job, "--out", tmp_path, env=posed("mi250", fault=f"drop:{kernels}"))
    notes = summary(tmp_path)["device_notes"]
    assert any(note.startswith(f"{library} gives wrong answers") for note in notes)
    # An old VkFFT is not tried at some of the job's sizes, and those notes say so instead.
    reasons = (f"{library} gives wrong answers", f"{library} before 1.3 is not reliable at sizes other than")
    assert all(note.startswith(reasons) for note in notes)
    assert all(done.stderr.count(note) == 1 for note in notes)
    for found, expected in zip(jobs.score_rows(tmp_path), jobs.score_rows(reference), strict=True):
        assert float(found["test"]) == pytest.approx(float(expected["test"]), rel=1e-2)


def test_nothing_is_written_if_the_replacement_is_wrong_too(gridfold, job, tmp_path):
    done = gridfold(*job, "--out", tmp_path, env=posed("mi250", fault="drop:"), status=1)
    assert "gives the right answer on gpu:0" in done.stderr
    assert not (tmp_path / "summary.json").exists()


@pytest.mark.parametrize("form", ["cpu", "gpu"])
def test_no_check_passes_if_launches_are_dropped(gridfold, form):
    report = gridfold("devices", "--check", "--kernels", form, env=layer(fault="drop:"), status=1).stdout
    assert re.search(r"\b0 of \d+ checks passed", report), report


def test_a_search_compiles_each_plan_once(gridfold, tmp_path):
    search = [*jobs.image_job(tmp_path), "--jobs-per-device", 4, "--out", tmp_path / "out"]
    gridfold(*search, env=posed("mi250", build_log=tmp_path / "search"))
    transforms([64], posed("mi250", build_log=tmp_path / "plan"))
    built, one_plan = (Counter((tmp_path / name).read_text().split()) for name in ("search", "plan"))
    assert one_plan and all(built[program] == count for program, count in one_plan.items())
    assert max(built.values()) <= max(one_plan.values())
