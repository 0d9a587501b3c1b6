import inspect
import json
import pickle
import subprocess
import warnings

import gridfold
import matplotlib
import numpy as np
import pytest
from astropy.io.fits import ImageHDU
from astropy.wcs import WCS
from bindings.interpreters import output, python_command

matplotlib.use("agg")


@pytest.fixture(scope="module")
def survey():
    return gridfold.sdm.simulate(sites=150, species=5, seed=2)


@pytest.fixture(scope="module")
def model(survey):
    return gridfold.sdm.fit(species=survey.species, env=survey.env, factors=2)


@pytest.fixture(scope="module")
def spot():
    return gridfold.image.simulate(source="spot", east=0.6, north=-0.3, visibilities=4000)


@pytest.fixture(scope="module")
def picture(spot):
    return gridfold.image.fit(spot, npix=64, cell=0.05, tsv=0.01)


def test_every_option_is_a_typed_and_documented_keyword(programs):
    for command in json.loads(subprocess.check_output([programs / "gridfold", "describe", "json"])):
        if " " in command["name"]:
            module, verb = command["name"].split()
            function = getattr(getattr(gridfold, module), verb)
            parameters = inspect.signature(function).parameters
            for name in {each["name"] for each in command["options"] + command["inputs"]} - {"json"}:
                assert parameters[name.replace("-", "_")].annotation.endswith(
                    ("None", "Image", "Model", "ities")
                )
                assert f"\n{name.replace('-', '_')}\n    " in inspect.getdoc(function)


def test_the_source_is_where_it_was_put(picture):
    hdu = picture.hdu()
    np.testing.assert_array_equal(hdu.data, picture.image)
    row, column = np.unravel_index(picture.image.argmax(), picture.image.shape)
    sky = WCS(hdu.header).celestial
    centre = sky.pixel_to_world(hdu.header["CRPIX1"] - 1, hdu.header["CRPIX2"] - 1)
    offsets = [angle.arcsec for angle in centre.spherical_offsets_to(sky.pixel_to_world(column, row))]
    assert offsets == pytest.approx([0.6, -0.3], abs=0.03)
    left, right, bottom, top = picture.plot().axes[0].images[0].get_extent()
    drawn = [left + (right - left) * (column + 0.5) / 64, bottom + (top - bottom) * (row + 0.5) / 64]
    assert drawn == pytest.approx(offsets, abs=1e-4)


def test_an_image_is_an_input_in_any_form(spot, picture):
    forms = picture, picture.hdu(), ImageHDU(picture.image, picture.hdu().header), picture.image
    models = [
        gridfold.image.predict(form, spot, cell=0.05 if form is picture.image else None) for form in forms
    ]
    for other in models[1:]:
        np.testing.assert_allclose(other["model.npz"]["data"], models[0]["model.npz"]["data"], atol=1e-6)
    assert gridfold.image.info([spot, spot.visibilities]).summary["visibility_files"][1]["visibilities"] > 0


def test_a_list_is_an_axis(survey):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        best = gridfold.sdm.cv(
            survey.species, survey.env, factors=np.array([0, 2]), fold_labels=np.arange(150) % 2
        )
    assert sorted(zip(best.scores["factors"], best.scores["fold"], strict=True)) == [
        (0, 0),
        (0, 1),
        (2, 0),
        (2, 1),
    ]
    assert best.predict(survey.env).shape == (150, 5)


def test_a_pickle_opens_in_a_new_process(tmp_path, survey, model, picture):
    model.save(tmp_path / "model.npz")
    loaded = gridfold.load(tmp_path / "model.npz")
    (tmp_path / "pickled").write_bytes(pickle.dumps((model, loaded, picture, survey)))
    source = """
        import pickle, sys
        model, loaded, picture, survey = pickle.load(open(sys.argv[1] + "/pickled", "rb"))
        picture.write(sys.argv[1] + "/again")
        predicted = model.predict(survey.env)
        print(predicted.equals(loaded.predict(survey.env)), float(predicted.sum().sum()))
    """
    assert (
        output(python_command(source, tmp_path)) == f"True {float(model.predict(survey.env).sum().sum())!r}\n"
    )
    assert {file.name: file.read_bytes() for file in (tmp_path / "again").iterdir()} == {
        name: picture.read(name) for name in picture.files
    }


def test_a_folder_opens_and_is_not_replaced_unasked(tmp_path, survey, model, picture):
    model.write(tmp_path)
    opened = gridfold.load(tmp_path)
    assert opened.coefficients.equals(model.coefficients) and opened.summary == model.summary
    gridfold.load(tmp_path / "model.npz").write(tmp_path / "again")
    assert gridfold.load(tmp_path / "again").predict(survey.env).equals(model.predict(survey.env))
    with pytest.raises(gridfold.InputError, match="overwrite=True"):
        picture.write(tmp_path)
    picture.write(tmp_path, overwrite=True)
    np.testing.assert_array_equal(gridfold.load(tmp_path).image, picture.image)


def test_errors_and_warnings_are_python_s(survey, tmp_path):
    with pytest.raises(ValueError, match=r'^species, row 1.* presence=True .* family="poisson"') as failure:
        gridfold.sdm.fit(survey.species * 2.5 + 2.5)
    copied = pickle.loads(pickle.dumps(failure.value))
    assert (type(copied), copied.code, copied.option) == (gridfold.InputError, "input", "presence")
    with pytest.warns(gridfold.GridfoldWarning, match="raise max_epochs") as caught:
        gridfold.sdm.fit(survey.species, max_epochs=2)
    assert (caught[0].message.code, caught[0].message.option) == ("not-converged", "max_epochs")
    assert caught[0].filename == __file__
    with pytest.raises(MemoryError) as failure:
        gridfold.sdm.fit(survey.species, memory_limit="1K")
    assert failure.value.code == "device-memory"
    with pytest.raises(gridfold.DeviceError):
        gridfold.sdm.fit(survey.species, device="gpu:77")
    with pytest.raises(gridfold.InputError, match="absent.npz"):
        gridfold.load(tmp_path / "absent.npz")


def test_a_warm_call_compiles_nothing_and_has_its_own_peak(survey, picture):
    gridfold.release_devices()
    first = gridfold.sdm.fit(survey.species, epochs=3).summary
    gridfold.image.dirty(gridfold.image.simulate(visibilities=100), npix=256)
    second = gridfold.sdm.fit(survey.species, epochs=3).summary
    assert first["seconds"]["compile"] > 0 == second["seconds"]["compile"]
    assert second["peak_device_bytes"] == first["peak_device_bytes"]


def test_numpy_is_enough():
    source = """
        import sys
        sys.modules.update(dict.fromkeys(["pandas", "astropy", "matplotlib", "sklearn", "scipy"]))
        import gridfold
        survey = gridfold.sdm.simulate(sites=60, species=3)
        model = gridfold.sdm.fit(survey.species, survey.env)
        print(model.coefficients.shape, model.term_names[1], model.history["loss"].ndim)
        print(gridfold.sdm.JSDM().fit(survey.env, survey.species).predict_proba(survey.env).shape)
    """
    assert output(python_command(source)) == "(3, 4) V1 1\n(60, 3)\n"
