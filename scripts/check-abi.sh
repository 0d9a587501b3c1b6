#!/bin/bash
# Holds the ABI against the first release's, and runs that release's programs on a library whose structs have grown.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

release=dc200c8
python=(/usr/bin/python3 -B)

install_packages build test abi
git cat-file -e "$release^{commit}" || die "this clone lacks the release $release; run: git fetch --unshallow"
build gridfold gridfold_io
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch"/{old,grown}
git archive $release include examples | tar -x -C "$scratch/old"

check_headers() {
    "${python[@]}" tests/abi/compare.py "$scratch/old/include" include ||
        die "the headers break programs of $release; CONTRIBUTING.md says what may be added"
    quietly "${python[@]}" -m pytest -q -p no:cacheprovider tests/abi/test_compare.py
}

check_symbols() {
    local lost
    lost=$(grep -hv '^#' "$scratch"/old/include/gridfold/*.h | tr '\n' ' ' | grep -oP 'GFOLD_API [^(;#]*?\K\w+(?=\()' |
        sort | comm -23 - <(nm -Dj --defined-only "$build_dir"/lib/libgridfold{,_io}.so.0 | sort))
    [[ -z $lost ]] || die "the libraries no longer export: $lost"
}

# results_of PROGRAM LIBRARY_FOLDER: sorted, since the tasks of a search end in any order.
results_of() (
    cd "$(mktemp -d -p "$scratch")"
    # The driver's leaks are not ours, and the asan preset looks for those that are.
    ASAN_OPTIONS=detect_leaks=0:intercept_tls_get_addr=0 LD_LIBRARY_PATH=$2 "$1" | sort
)

check_old_programs() {
    local name source program=$scratch/program today grown
    for name in $(grep -Pzoh 'typedef struct \K\w+(?= \{\s*size_t size;)' "$scratch"/old/include/gridfold/*.h | tr '\0' ' '); do
        grep -qw "$name" tests/abi/old_program.c || die "tests/abi/old_program.c uses no $name"
    done
    cp -r CMakeLists.txt cl cmake include src "$scratch/grown"
    "${python[@]}" tests/abi/grow.py "$scratch/grown/include"
    quietly cmake -S "$scratch/grown" -B "$scratch/grown/build" -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-g1 \
        -DGRIDFOLD_{TESTS,INSTALL,PLOTS,MPI}=OFF -DGRIDFOLD_SANITIZE=address
    quietly cmake --build "$scratch/grown/build" --parallel "$jobs" --target gridfold gridfold_io
    for source in tests/abi/old_program.c "$scratch"/old/examples/*.c; do
        name=$(basename "$source")
        cc -std=c11 -g -fsanitize=address -I "$scratch/old/include" "$source" -o "$program" \
            -L "$build_dir/lib" -lgridfold_io -lgridfold -lm
        today=$(results_of "$program" "$build_dir/lib") || die "$name fails on today's library"
        grown=$(results_of "$program" "$scratch/grown/build/lib") || die "$name fails on the grown library"
        [[ -n $today ]] || die "$name printed nothing"
        diff <(echo "$today") <(echo "$grown") || die "$name gives other results (>) on the grown library"
        echo "$name gives the same $(wc -l <<<"$today") lines on both"
    done
}

for step in headers symbols old_programs; do
    say "ABI: ${step//_/ }"
    "check_$step"
done
