"""However PoCL takes a fault in its kernel cache, the user is told of the folder and of the remedy."""

import os
import resource
import shutil
import subprocess

import pytest

DAMAGE = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 3],
    "zeroed": lambda data: data[:1000].ljust(len(data), b"\0"),
    "garbage": lambda data: bytes(index * 37 % 251 for index in range(len(data))),
}


@pytest.fixture(scope="module")
def built(gridfold, tmp_path_factory):
    """A command with few kernels, and the cache that it leaves."""
    folder = tmp_path_factory.mktemp("built")
    (folder / "y.csv").write_text("a,b\n" + "0,1\n1,0\n1,1\n0,0\n" * 3)
    gridfold("sdm", "fit", "--species", folder / "y.csv", "--epochs", 1, "--out", folder / "fit")
    (folder / "new.csv").write_text("site,x\np,1\n")
    words = ["sdm", "predict", folder / "fit/model.npz", "--env", folder / "new.csv", "--device", "cpu:0"]
    gridfold(*words, "--out", folder / "out", env={"POCL_CACHE_DIR": str(folder / "cache")})
    return words, folder / "cache"


def run(programs, words, out, env, largest_file=resource.RLIM_INFINITY):
    def apply():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    kept = {
        name: value for name, value in os.environ.items() if not name.endswith(("CACHE_DIR", "CACHE_HOME"))
    }
    command = [programs / "gridfold", *words, "--out", out]
    return subprocess.run(
        command, env=kept | env, preexec_fn=apply, capture_output=True, text=True, timeout=300, check=False
    )


def damaged_copy(cache, copy, pattern, damage):
    files = list(shutil.copytree(cache, copy).rglob(pattern))
    assert files
    for path in files:
        path.write_bytes(DAMAGE[damage](path.read_bytes()))


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["program.bc", "*.so"])
def test_a_damaged_cache_is_named(programs, built, tmp_path, pattern, damage):
    words, cache = built
    damaged_copy(cache, tmp_path / "cache", pattern, damage)
    done = run(programs, words, tmp_path / "out", {"POCL_CACHE_DIR": str(tmp_path / "cache")})
    # A later PoCL may build such a file again.
    if done.returncode == 0:
        assert (tmp_path / "out/predictions.csv").read_text() == (
            cache / "../out/predictions.csv"
        ).read_text()
    else:
        assert f"{tmp_path / 'cache'}, is probably damaged" in done.stderr and "delete" in done.stderr
        assert not (tmp_path / "out/predictions.csv").exists()


@pytest.mark.parametrize(
    ("variable", "rest"), [("HOME", ".cache/pocl/kcache"), ("XDG_CACHE_HOME", "pocl/kcache")]
)
def test_the_folder_is_the_one_that_pocl_uses(programs, built, tmp_path, variable, rest):
    words, cache = built
    damaged_copy(cache, tmp_path / rest, "*.so", "garbage")
    done = run(programs, words, tmp_path / "out", {variable: str(tmp_path)})
    assert done.returncode != 0 and f"{tmp_path / rest}, is probably damaged" in done.stderr


@pytest.mark.parametrize("obstacle", ["read-only", "a file", "no parent"])
def test_a_cache_that_cannot_be_written(as_a_user, built, tmp_path, obstacle):
    cache = tmp_path / "locked"
    if obstacle == "a file":
        cache.touch()
    else:
        cache.mkdir(0o555)
    cache = cache / "below" if obstacle == "no parent" else cache
    done = as_a_user(*built[0], "--out", tmp_path / "out", env={"POCL_CACHE_DIR": str(cache)})
    assert done.returncode in (1, 2), done.stderr
    assert str(cache) in done.stderr and "set POCL_CACHE_DIR to a writable folder" in done.stderr


@pytest.mark.parametrize("size", [8 << 10, 100 << 10])
def test_a_write_that_fails_half_way(programs, built, tmp_path, size):
    done = run(programs, built[0], tmp_path / "out", {"POCL_CACHE_DIR": str(tmp_path / "cache")}, size)
    assert done.returncode != 0
    assert f"keeps PoCL from writing to its kernel cache, {tmp_path / 'cache'}" in done.stderr


def test_a_first_run_says_that_it_is_compiling(gridfold, built, tmp_path):
    words = ["sdm", "fit", "--species", built[1].parent / "y.csv", "--device", "cpu:0", "--epochs", 1]
    done = gridfold(*words, "--out", tmp_path / "out", env={"POCL_CACHE_DIR": str(tmp_path / "cache")})
    assert done.stderr.count("compiling kernels") == 1
