"""A penalty of the user's own, from the command line."""

import numpy as np
import pytest
from astropy.io import fits
from sky import read_sky, summary, table, verify_fits

SPARSITY = """// The summed brightness, in Jy/arcsec².
float penalty(gfold_pixel pixel, gfold_slopes *slope) {
    slope->value = 1.0f;
    return pixel.value;
}
"""
NORTH_EAST = """float penalty(gfold_pixel pixel, gfold_slopes *slope) {
    slope->value = pixel.l > 0 && pixel.m > 0.25f;
    return slope->value * pixel.value;
}
"""


@pytest.fixture(scope="module")
def visibilities(gridfold, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sky")
    gridfold("image", "simulate", "--visibilities", 1500, "--no-plots", "--out", folder)
    return folder / "visibilities.npz"


@pytest.fixture
def image(gridfold, visibilities, tmp_path):
    def run(command, *arguments, out="out", status=0):
        grid = ["--npix", 32, "--cell", 0.07, "--likelihood=gridded", "--max-evaluations", 40, "--no-plots"]
        return gridfold(
            "image", command, visibilities, *grid, *arguments, "--out", tmp_path / out, status=status
        )

    return run


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "mine.cl"
    path.write_text(SPARSITY, encoding="utf-8-sig")
    return path


def test_a_file_and_text_give_the_built_in_penalty(image, source, tmp_path):
    adam = ["--optimizer", "adam"]
    image("fit", *adam, "--sparsity", 0.1, out="built-in")
    image("fit", *adam, "--penalty", source, "--penalty-strength", 0.1, out="file")
    image("fit", *adam, "--penalty-source", SPARSITY, "--penalty-strength", 0.1, out="text")
    expected, header = fits.getdata(tmp_path / "built-in/image.fits", header=True)
    assert "penalty" not in str(header["HISTORY"])
    for name in ("file", "text"):
        found, header = fits.getdata(tmp_path / name / "image.fits", header=True)
        np.testing.assert_allclose(found, expected, atol=1e-4 * expected.max())
        assert "penalty-strength = 0.1" in list(header["HISTORY"])
        assert summary(tmp_path / name)["options"]["penalty-source"] == SPARSITY
    verify_fits(tmp_path / "file")


def test_positions_are_those_of_the_header(image, tmp_path):
    image("fit", "--tsv", 1, "--penalty-source", NORTH_EAST, "--penalty-strength", 1e3)
    pixels, east, north = read_sky(tmp_path / "out/image.fits")
    assert pixels[(east > 0.05) & (north > 0.25)].max() == 0
    assert pixels[(east < 0) & (north > 0.25)].max() > 0.1 * pixels.max()
    assert pixels[(east > 0.05) & (north < 0)].max() > 0.1 * pixels.max()


def test_a_journal_is_not_reused_for_other_source(image, source, tmp_path):
    search = ["--penalty", source, "--penalty-strength", "1e-3,1", "--folds", 2]
    image("cv", *search)
    first = table(tmp_path / "out/scores.csv")["test"]
    assert set(summary(tmp_path / "out")["best"]) >= {"penalty-strength"}
    assert "4 of them in the journal" in image("cv", *search).stderr
    source.write_text(NORTH_EAST)
    assert "--overwrite" in image("cv", *search, status=2).stderr
    assert "0 of them in the journal" in image("cv", *search, "--overwrite").stderr
    assert (table(tmp_path / "out/scores.csv")["test"] != first).all()


def test_mistakes_are_named(image, source, tmp_path):
    strength = ["--penalty-strength", 1]
    assert "--penalty FILE.cl" in image("fit", *strength, status=2).stderr
    assert "both" in image("fit", "--penalty", source, "--penalty-source", SPARSITY, status=2).stderr
    assert "absent.cl" in image("fit", "--penalty", tmp_path / "absent.cl", status=2).stderr
    assert "no effect without --penalty-strength" in image("fit", "--penalty", source, out="idle").stderr
    for text, words in [
        ("", "1 to 16383 bytes"),
        (SPARSITY + " " * 16384, "1 to 16383 bytes"),
        (SPARSITY.replace("1.0f;", "1.0f"), "penalty-source:3"),
        (SPARSITY.replace("1.0f", "2.0f"), "slope->value to 2, but finite differences of its cost give 1,"),
    ]:
        source.write_text(text, encoding="utf-8")
        assert words in image("fit", "--penalty", source, *strength, status=2).stderr
