from pathlib import Path

from bindings.interpreters import output, r_command


def test_the_package_s_own_tests():
    folder = Path(__file__).parents[2] / "bindings/r/tests/testthat"
    source = """
        results <- testthat::test_dir(words[1], package = "gridfold",
            load_package = "installed", reporter = "check")
        stopifnot(!any(as.data.frame(results)$skipped))
    """
    assert "FAIL 0 | WARN 0 | SKIP 0" in output(r_command(source, folder), TESTTHAT_EDITION="3")
