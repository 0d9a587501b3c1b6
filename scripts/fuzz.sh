#!/bin/bash
# scripts/fuzz.sh [SECONDS [TARGET...]]: fuzzes each parser, by default all of them for five minutes each.
# A run goes on from the corpus in build-fuzz/corpus, and leaves what fails in build-fuzz/findings.

export GRIDFOLD_PRESET=fuzz
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(ls tests/fuzz/seeds)

install_packages build test fuzz
build fuzzer
export ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0
export LSAN_OPTIONS=suppressions=$PWD/tests/support/leaks.supp
for target in "${targets[@]}"; do
    say "Fuzzing $target for $seconds s"
    mkdir -p "$build_dir/corpus/$target" "$build_dir/findings"
    GRIDFOLD_FUZZ=$target "$build_dir/bin/fuzzer" -max_total_time="$seconds" -timeout=20 -verbosity=0 \
        -print_final_stats=1 -dict=tests/fuzz/words.dict -artifact_prefix="$build_dir/findings/$target-" \
        "$build_dir/corpus/$target" "tests/fuzz/seeds/$target"
done
