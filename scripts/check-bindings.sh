#!/bin/bash
# Builds the Python and R packages from the last commit in every way that they ship, and tests them outside the
# checkout. The argument "python" or "r" chooses one. With --built first, it leaves the build folder alone, so
# that other scripts can use that meanwhile.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

if [[ ${1:-} == --built ]]; then
    shift
else
    install_packages build test bindings shipping
    build all
fi
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
quietly git clone --quiet . "$scratch/source"
mkdir "$scratch/tests"
cp -R tests/{bindings,conftest.py} "$scratch/tests"
cd "$scratch"
printf '[pytest]\npythonpath = tests\n' >pytest.ini

# The same sources are compiled in six folders.
export CMAKE_{C,CXX}_COMPILER_LAUNCHER=ccache CCACHE_DIR=$scratch/ccache CCACHE_BASEDIR=/ CCACHE_NOHASHDIR=1
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs GRIDFOLD_BIN=$build_dir/bin PYTHONDONTWRITEBYTECODE=1
unset PYTHONPATH GRIDFOLD_PREFIX

# new_environment NAME PIP_ARGUMENT...
new_environment() {
    /usr/bin/python3 -m venv "$1"
    quietly "$1/bin/pip" install --no-compile "${@:2}"
}

# fit_with ENVIRONMENT DEVICE: through the module, and through the command.
fit_with() {
    "$1/bin/python" -c 'import gridfold, sys
survey = gridfold.sdm.simulate(sites=50, out=sys.argv[1] + "/survey")
assert gridfold.sdm.fit(survey.species, factors=0, device=sys.argv[2]).read("loss.png")' "$1" "$2"
    quietly "$1/bin/gridfold" sdm fit --species "$1/survey/species.csv" --factors 0 --device "$2" --out "$1/fit"
    test -s "$1/fit/loss.png"
}

check_python() {
    say "Python: pip install ."
    new_environment direct ./source
    fit_with direct auto

    say "Python: a wheel, beside the newest optional packages"
    quietly direct/bin/pip wheel --no-deps --wheel-dir wheels ./source
    rm -r source/build-wheel
    new_environment wheel wheels/gridfold-*.whl pandas astropy matplotlib scikit-learn pytest \
        -r "$checkout/scripts/lint-requirements.txt"
    local package outside
    package=$(echo "$scratch"/wheel/lib/python3*/site-packages/gridfold)
    outside=$(ldd "$package"/_native/{bin,lib}/* | grep ' => ' | grep -vF "=> $package/" |
        grep -vE '^\s*lib(c|m|mvec|dl|rt|pthread|resolv|util|stdc\+\+|gcc_s)\.so' || true)
    [[ -z $outside ]] || die "the wheel needs these from outside: $outside"
    test -s "$package"/_native/licences/libclblast*
    wheel/bin/python -m pytest -q -p no:cacheprovider tests/bindings/test_python_{arrays,results,estimator}.py
    PYTHONPATH=$checkout/tests/image_commands /usr/bin/python3 -c \
        'import test_measurement_sets; test_measurement_sets.write_set("made.ms")'
    wheel/bin/python -c 'import gridfold
assert gridfold.image.info("made.ms", field="Target", spw=[0, 1]).summary["channels"] == 8'
    wheel/bin/mypy --strict --ignore-missing-imports --package gridfold

    say "Python: gridfold[cpu] from a git URL"
    new_environment cpu "gridfold[cpu] @ git+file://localhost$scratch/source"
    local intel
    intel=$(cpu/bin/python -c 'import gridfold
print(*[device["id"] for device in gridfold.devices() if "Intel" in device["platform"]][:1])')
    [[ -n $intel ]] || die "gridfold[cpu] brought no device"
    fit_with cpu "$intel"
    rm -r cpu
}

check_r() {
    say "R: R CMD check --as-cran"
    quietly R CMD build source/bindings/r
    # These two checks ask servers on the internet.
    _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false \
        quietly R CMD check --as-cran --no-manual gridfold_*.tar.gz
    grep -A8 -E '(NOTE|WARNING|ERROR)$' gridfold.Rcheck/00check.log || true
    ! grep -E '^Status:.*(WARNING|ERROR)' gridfold.Rcheck/00check.log || die "R CMD check found faults"
    grep 'FAIL 0 | WARN 0 | SKIP 0' gridfold.Rcheck/tests/testthat.Rout || die "R CMD check ran no tests"

    say "R: from a git URL"
    mkdir library
    R_LIBS=$scratch/library quietly Rscript -e \
        "remotes::install_git('file://$scratch/source', subdir = 'bindings/r', git = 'external', dependencies = FALSE)"
    R_LIBS=$scratch/library PYTHONPATH=$build_dir/python /usr/bin/python3 -m pytest -q -p no:cacheprovider \
        tests/bindings/test_front_ends.py -k species
}

languages=("$@")
((${#languages[@]} > 0)) || languages=(python r)
for language in "${languages[@]}"; do
    "check_$language"
done
