"""The headings of text files, their units, and --columns."""

import numpy as np
import pytest
from sky import info, warning_codes

LIGHT, WAVELENGTH, ROWS = 299792458, 1.3e-3, 60
RNG = np.random.default_rng(5)
U, V, W = RNG.normal(0, 3e5, (3, ROWS))
DATA = RNG.normal(0.3, 0.5, ROWS) + 1j * RNG.normal(0.1, 0.5, ROWS)  # as the file has it
SIGMA = RNG.uniform(0.1, 0.3, ROWS)
RE, IM, WEIGHT, AMP, RADIANS = DATA.real, DATA.imag, SIGMA**-2, abs(DATA), np.angle(DATA)
DEGREES, OTHER, HERTZ = np.degrees(RADIANS), RNG.uniform(5, 9, ROWS), RNG.uniform(2e11, 3e11, ROWS)
PLAIN = [U, V, RE, IM, WEIGHT]
METRES = [U * WAVELENGTH, V * WAVELENGTH]
MILLI = [1e3 * RE, 1e3 * IM]


def write(folder, heading, columns, separator=" "):
    np.savetxt(folder / "v.txt", np.transpose(columns), delimiter=separator, header=heading, comments="")
    return folder / "v.txt"


def check(gridfold, path, *options, has_w=False, warns=()):
    found = info(gridfold, path, *options)
    mean = np.average(DATA.conj(), weights=WEIGHT)
    expected = {"visibilities": ROWS, "max_baseline": np.hypot(U, V).max(), "weight_sum": WEIGHT.sum()}
    expected |= {"mean_re": mean.real, "mean_im": mean.imag, "min_baseline": np.hypot(U, V).min()}
    expected["rms_w"] = has_w * np.sqrt(np.average(W**2, weights=WEIGHT))
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-9)
    said = warning_codes(gridfold, path.parent, path, *options)
    assert list(said) == list(warns)
    return "".join(said.values())


@pytest.mark.parametrize(
    ("heading", "columns"),
    [
        ("# u_lambda v_lambda amp_jy phase_deg sigma_jy", [U, V, AMP, DEGREES, SIGMA]),
        (
            "PHASE_RAD AMP_MJY ERR_UJY V_KLAMBDA U_KLAMBDA",
            [RADIANS, 1e3 * AMP, 1e6 * SIGMA, V / 1e3, U / 1e3],
        ),
        ("# u[Mlambda] v[Mlambda] Re[mJy] Im[mJy] weight[1/mJy^2]", [U / 1e6, V / 1e6, *MILLI, WEIGHT / 1e6]),
        ("u (Gλ) v (kλ) Re(V) (µJy) Im(V) (mJy) wt (Jy**-2)", [U / 1e9, V / 1e3, 1e6 * RE, 1e3 * IM, WEIGHT]),
        ("u/klambda v/klambda V_re/mJy V_im/mJy w[mJy⁻²]", [U / 1e3, V / 1e3, *MILLI, WEIGHT / 1e6]),
        (r"u[k$\lambda$] v real_mjy imag var_mjy2", [U / 1e3, V / 1e3, *MILLI, 1e6 * SIGMA**2]),
        ("uu vv |V| arg(V) noise", [U, V, AMP, DEGREES, SIGMA]),
        ("u v re im sigma_re sigma_im", [U, V, RE, IM, SIGMA * 0.2, SIGMA * 1.4]),
        ("u v re re_err im", [U, V, RE, SIGMA, IM]),
        ("u v amp amp_err phase phase_err ha[rad]", [U, V, AMP, SIGMA, DEGREES, OTHER, OTHER]),
        ("u v re im weight re_model im_model sigma_re", [*PLAIN, OTHER, OTHER, OTHER]),
        ("u v Re(V) Im(V) weight Re(model) Im(model)", [*PLAIN, OTHER, OTHER]),
        ("u_lambda v_lambda u_m v_m re im ivar", [U, V, *METRES, RE, IM, WEIGHT]),
        ("# wavelength = 1.3 mm\n# u[km] v[km] re im w", [METRES[0] / 1e3, METRES[1] / 1e3, *PLAIN[2:]]),
        (f"# Frequency [GHz]: {LIGHT / WAVELENGTH / 1e9}\nu_m v_m re im wgt", [*METRES, *PLAIN[2:]]),
        ("u[ns] v[ns] re im weight freq_ghz", [1e9 * U / HERTZ, 1e9 * V / HERTZ, *PLAIN[2:], HERTZ / 1e9]),
        (
            "u v amp phase sigma\n[klambda] [klambda] [mJy] [rad] [Jy]",
            [U / 1e3, V / 1e3, 1e3 * AMP, RADIANS, SIGMA],
        ),
        ("# The columns are u_lambda v_lambda amp phase_rad sigma, as observed", [U, V, AMP, RADIANS, SIGMA]),
        ("# Data from the ALMA archive", PLAIN),
        ("# u and v in wavelengths\n# rms 0.3 mJy", PLAIN),
        ("", PLAIN),
    ],
)
def test_headings_and_units_decide(gridfold, tmp_path, heading, columns):
    check(gridfold, write(tmp_path, heading, columns))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_headings_of_several_words(gridfold, tmp_path, separator):
    names = [
        "No.",
        "U (m)",
        "V (m)",
        "W (km)",
        "Real part (mJy)",
        '"Imaginary part"',
        "sigma re in mJy",
        "Hour angle",
    ]
    columns = [OTHER, *METRES, W * WAVELENGTH / 1e3, *MILLI, 1e3 * SIGMA, OTHER]
    path = write(tmp_path, separator.join(names), columns, separator)
    check(gridfold, path, "--wavelength", WAVELENGTH, has_w=True)


@pytest.mark.parametrize(
    ("heading", "columns"),
    [
        ("u v w re im weight", [U, V, W, *PLAIN[2:]]),
        ("u v w re im w", [U, V, W, *PLAIN[2:]]),
        ("u[klambda] v[klambda] re im sigma w[Mlambda]", [U / 1e3, V / 1e3, RE, IM, SIGMA, W / 1e6]),
        ("ww vv uu re im weights", [W, V, U, *PLAIN[2:]]),
    ],
)
def test_a_w_column(gridfold, tmp_path, heading, columns):
    check(gridfold, write(tmp_path, heading, columns), has_w=True)


def test_w_is_averaged_over_the_files_that_give_it(gridfold, tmp_path):
    arrays = {"u": U / 1e3, "v": V / 1e3, "V": DATA, "weights": WEIGHT, "uv_unit_lambda": 1000}
    for name in ("w", "ww"):
        np.savez(tmp_path / "v.npz", **arrays, **{name: W / 1e3})
        check(gridfold, tmp_path / "v.npz", has_w=True)
    text = write(tmp_path, "", [V, U, RE, IM, WEIGHT])
    assert info(gridfold, text, tmp_path / "v.npz")["rms_w"] == info(gridfold, tmp_path / "v.npz")["rms_w"]
    for misfit in (W[1:], {"a": "pickle"}, "text"):
        np.savez(tmp_path / "v.npz", **arrays, w=misfit)
        check(gridfold, tmp_path / "v.npz")


@pytest.mark.parametrize(
    "heading", ["a b c d e", "# x1 x2 y1 y2 q", "u v x y z", "0 1 2 3 4", "# u v amp phase"]
)
def test_unknown_headings_name_the_order_assumed(gridfold, tmp_path, heading):
    path = write(tmp_path, "# A title\n" + heading, PLAIN)
    said = check(gridfold, path, warns=["assumed-columns"])
    assert all(part in said for part in (f"{path}, line 2", "u v Re Im weight", "--columns"))
    check(gridfold, path, "--columns", "u,v,re,im,weight")


def test_unknown_names_keep_their_units(gridfold, tmp_path):
    path = write(tmp_path, "x_klambda y_klambda a[mJy] b[mJy] c[1/Jy^2]", [U / 1e3, V / 1e3, *MILLI, WEIGHT])
    check(gridfold, path, warns=["assumed-columns"])
    check(gridfold, path, "--columns", "u,v,re,im,weight")


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("u v re im weight[arbitrary]", "'arbitrary'"),
        ("u v re im (both in Jy) weight", "'both in Jy'"),
        ("# Fluxes are in mJy\nu v re im weight", "mentions mJy"),
        ("# Baselines in units of Mlambda", "mentions mega-wavelengths"),
    ],
)
def test_doubtful_units_are_named(gridfold, tmp_path, heading, words):
    path = write(tmp_path, heading, PLAIN)
    assert words in check(gridfold, path, warns=["assumed-unit"])
    check(gridfold, path, "--columns", "u[lambda],v,re[Jy],im[Jy],weight[1/Jy^2]")


def test_phases_that_look_like_radians(gridfold, tmp_path):
    path = write(tmp_path, "u v amp phase sigma", [U, V, AMP, RADIANS, SIGMA])
    assert "phase[rad]" in warning_codes(gridfold, tmp_path, path)["assumed-unit"]
    check(gridfold, path, "--columns", "u,v,amp,phase[rad],sigma")


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("u v Re[mJy] Im[mJy] weight", "weight[1/mJy^2] or weight[1/Jy^2]"),
        ("u v amp phase sigma_mjy", "amp[mJy] or amp[Jy]"),
        ("u v Re[MJy] Im[MJy] sigma[MJy]", "'MJy'"),
        ("u v re im(both,mJy) weight", "'both,mJy'"),
        ("u[Tlambda] v[Tlambda] re im weight", "'Tlambda'"),
        ("u[m] v[lambda] re im weight", "one is in wavelengths"),
        ("u v re im re im weight", "columns 3 and 5"),
        ("u v amp phase snr", "weight or sigma"),
        ("x y amp phi e", "u and v"),
        ("x y a[Jy] p[deg] e[Jy]", "u and v"),
        ("a b c d e f", "u and v"),
    ],
)
def test_ambiguous_headings_are_refused(gridfold, tmp_path, heading, words):
    path = write(tmp_path, "\n" + heading, [U] * len(heading.split()))
    said = gridfold("image", "info", path, status=2).stderr
    assert all(part in said for part in (f"{path}, line 2", words, "--columns"))


def test_columns_override_any_heading(gridfold, tmp_path):
    columns = [OTHER, V / 1e3, U / 1e3, W / 1e3, 1e3 * SIGMA, DEGREES, AMP, OTHER]
    stated = "-,v[klambda],u_klambda, w, sigma[mJy],phase,amp[Jy],time"
    for heading in ("", "u v re im weight a b c", "# u v re im weight"):
        check(gridfold, write(tmp_path, heading, columns), "--columns", stated, has_w=True)
    (tmp_path / "v.txt").write_text("a b c d e f 3e5 4e5 2 0 9\n" * 2)
    assert info(gridfold, tmp_path / "v.txt", "--columns", "-," * 6 + "u,v,re,im,weight")["weight_sum"] == 18


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ("u,v,re,im,wieght", "lacks weight or sigma"),
        ("u,v,re,phase,weight", "lacks re and im"),
        ("u,u,v,re,im,weight", "both give u"),
        ("u[furlong],v,re,im,weight", "u[furlong]"),
        ("u,v,re,im,weight,flag", "it has 5 columns where 6"),
        ("u,v,re,im,weight" + ",x" * 70, "limit of 64"),
    ],
)
def test_bad_columns(gridfold, tmp_path, stated, words):
    said = gridfold("image", "info", write(tmp_path, "", PLAIN), "--columns", stated, status=2).stderr
    assert words in said and "--columns" in said


def test_columns_need_a_text_file(gridfold, tmp_path):
    np.savez(tmp_path / "v.npz", u=U, v=V, V=DATA, weights=WEIGHT)
    said = gridfold("image", "info", tmp_path / "v.npz", "--columns=u,v,re,im,weight", status=2).stderr
    assert "for text files" in said


@pytest.mark.parametrize(
    "second", ["u v amp phase sigma", "u v re_mjy im_mjy weight_mjy-2", "u[Mlambda] v re im wt"]
)
def test_joined_tables_must_agree(gridfold, tmp_path, second):
    first = write(tmp_path, "# u v re im weight", PLAIN).read_text()
    (tmp_path / "v.txt").write_text(f"{first}# U V Re[Jy] Im[Jy] wgt\n1e5 1 2 3 4\n# {second}\n1 2 3 4 5\n")
    assert f"line {ROWS + 4}: the comment" in gridfold("image", "info", tmp_path / "v.txt", status=2).stderr
