#!/bin/bash
# Uses gridfold from outside the tree, in every way that it ships. The steps that clone it see the last commit.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages build test check
build all
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix="$scratch/moved"

# build_host NAME CMAKE_OPTION...: builds the host project, and runs each of its programs.
build_host() {
    local folder=$scratch/$1 program
    shift
    quietly cmake -S tests/packaging/host -B "$folder" -G Ninja "$@"
    quietly cmake --build "$folder" --parallel "$jobs"
    for program in "$folder"/host_*; do
        "$program"
    done
}

# run_command PREFIX OUT: simulates a disk and images it.
run_command() {
    quietly "$1/bin/gridfold" image simulate --out "$2/data"
    "$1/bin/gridfold" image fit "$2"/data/*.npz --npix 128 --max-evaluations 10 --out "$2/fit" >"$2/log" 2>&1 ||
        die "$(cat "$2/log")"
    test -s "$2/fit/image.fits"
}

check_install() {
    quietly cmake --install "$build_dir" --prefix "$scratch/installed"
    mv "$scratch/installed" "$prefix"
    run_command "$prefix" "$scratch/from-prefix"
    test -s "$scratch/from-prefix/fit/image.png"
    local manual
    # In Ubuntu's containers, man is a stub that prints a notice.
    manual=$("$(command -v man.REAL || echo man)" --warnings -l "$prefix/share/man/man1/gridfold.1" 2>"$scratch/warnings")
    [[ $manual == *--memory-limit* && ! -s $scratch/warnings ]] || die "bad manual: $(cat "$scratch/warnings")"
    bash -ec 'source "$1"; complete -p gridfold' - "$prefix/share/bash-completion/completions/gridfold" >/dev/null
}

check_symbols() {
    local symbols declared header
    symbols=$(nm -Dj --defined-only "$prefix"/lib*/libgridfold{,_io,_workflow}.so | grep -v -e '^$' -e ':$' | sort)
    declared=$(grep -hv '^#' include/gridfold/*.h | tr '\n' ' ' | grep -oP 'GFOLD_API [^(;#]*?\K\w+(?=\()' | sort)
    diff <(echo "$declared") <(echo "$symbols") || die "the headers (<) and the exported symbols (>) differ"
    # C++'s inline functions and templates are weak or unique, and merge with a host's copies.
    if nm -gP --defined-only "$prefix"/lib*/libgridfold{,_io,_workflow}.a | grep -vE '^gfold_|^$|:$| [VWu] '; then
        die "the static libraries define these names without the prefix"
    fi
    if readelf -d "$prefix"/lib*/libgridfold.so | grep -E 'NEEDED.*(fits|zip|csv|jansson|cairo|mpi|casa)'; then
        die "the compute library needs these"
    fi
    for header in "$prefix"/include/gridfold/*.h; do
        g++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I "$prefix/include" -x c++ "$header"
    done
}

check_find_package() {
    build_host find-package -DCMAKE_PREFIX_PATH="$prefix"
}

check_pkg_config() {
    local sources=(-DWITH_IO tests/packaging/main.c tests/support/jobs.c) libraries shared static
    libraries=$(echo "$prefix"/lib*)
    read -ra shared < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs gridfold_workflow)
    read -ra static < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs --static gridfold_workflow |
        sed -E 's/-l(gridfold\w*)/-l:lib\1.a/g')
    gcc "${sources[@]}" "${shared[@]}" -lm -o "$scratch/host_c"
    g++ -x c++ "${sources[@]}" "${shared[@]}" -o "$scratch/host_cxx"
    gcc "${sources[@]}" "${static[@]}" -o "$scratch/host_static"
    LD_LIBRARY_PATH=$libraries "$scratch/host_c"
    LD_LIBRARY_PATH=$libraries "$scratch/host_cxx"
    "$scratch/host_static"
}

# The compute library alone, with the file and figure libraries out of pkg-config's sight.
check_fetch_content() {
    mkdir "$scratch/visible"
    local module
    for module in clblast lapacke $(pkg-config --print-requires{,-private} clblast lapacke lapack) ; do
        ln -sf "$(pkg-config --variable=pcfiledir "$module")/$module.pc" "$scratch/visible"
    done
    PKG_CONFIG_LIBDIR=$scratch/visible build_host fetch-content -DGRIDFOLD_URL="file://$PWD" \
        -DGRIDFOLD_COMMIT="$(git rev-parse HEAD)"
}

# Without cairo, casacore and MPI, from a source tree that is then removed.
check_plain_command() {
    mkdir "$scratch/source"
    git archive HEAD | tar -x -C "$scratch/source"
    quietly cmake -S "$scratch/source" -B "$scratch/source/build" -G Ninja -DCMAKE_BUILD_TYPE=None \
        -DGRIDFOLD_{TESTS,PLOTS,MPI,MEASUREMENT_SETS}=OFF -DGRIDFOLD_WERROR=ON --install-prefix "$scratch/plain"
    quietly cmake --build "$scratch/source/build" --parallel "$jobs" --target install
    rm -r "$scratch/source"
    run_command "$scratch/plain" "$scratch/from-plain"
    test ! -e "$scratch/from-plain/fit/image.png"
    grep -q -E 'draws no' "$scratch/from-plain/log" || die "it did not say that it draws nothing"
    mkdir "$scratch/set.ms" && touch "$scratch/set.ms/table.dat"
    [[ $("$scratch/plain/bin/gridfold" image info "$scratch/set.ms" 2>&1) == *"no casacore"* ]] ||
        die "it did not say that it reads no Measurement Sets"
}

check_deb() {
    quietly cpack --config "$build_dir/CPackConfig.cmake" -B "$scratch/deb"
    [[ $(dpkg-deb --field "$scratch"/deb/gridfold_*.deb Depends) == *libclblast* ]] || die "no dependencies"
    dpkg-deb --extract "$scratch"/deb/gridfold_*.deb "$scratch/unpacked"
    run_command "$scratch/unpacked/usr" "$scratch/from-deb"
}

# From another folder, and with nothing of this machine's but glibc and the OpenCL driver.
check_portable() {
    local top=$scratch/gridfold-portable outside
    GRIDFOLD_PRESET=$preset quietly scripts/portable.sh
    tar -xf "$build_dir/gridfold-portable.tar.xz" -C "$scratch"
    outside=$(find "$top" -type f \( -name '*.so*' -o -path '*/bin/*' \) -print0 |
        LD_LIBRARY_PATH=$top/lib/spare xargs -0 ldd | grep ' => ' | grep -vF "=> $top/" |
        grep -vE '^\s*lib(c|m|mvec|dl|rt|pthread|resolv|util)\.so' || true)
    [[ -z $outside ]] || die "the portable archive needs these from outside: $outside"
    quietly "$top/gridfold" sdm simulate --sites 50 --out "$scratch/survey"
    quietly "$top/gridfold" sdm fit --species "$scratch/survey/species.csv" --out "$scratch/from-portable"
    test -s "$scratch/from-portable/loss.png"
    quietly "$top/report" --out "$scratch/report.md" --tests 'host|kernels' --quick --benchmarks imaging-fft sdm-epoch-linear
    grep -q '| embedding.host.cpu | passed' "$scratch/report.md" || die "the report ran no test"
    grep -q '^| species epoch' "$scratch/report.md" || die "the report ran no benchmark"
}

for step in install symbols find_package pkg_config fetch_content plain_command deb portable; do
    say "Packaging: ${step//_/ }"
    "check_$step"
done
