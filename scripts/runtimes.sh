#!/bin/bash
# scripts/runtimes.sh [NAME...] [-- CTEST_OPTION...]
# Runs the device tests, in both kernel forms, on each OpenCL runtime named, or on all:
#   pocl      the distribution's PoCL
#   small     the same with 64 work-items and 256 MiB buffers
#   oclgrind  every kernel, checked for races, bad addresses and uninitialised reads
#   targets   checks what oclgrind ran against the rules for kernels, and builds it with AMD's and Intel's
#             compilers, and NVIDIA's if its driver's libraries are installed; name it after oclgrind
#   forms     the same, and builds the CPU form for the GPUs too
#   rusticl   Mesa's, on llvmpipe; only the tiny tests before Mesa 25, since long loops may be cut short
#   pocl7     conda-forge's PoCL; needs micromamba
#   intel     conda-forge's build of Intel's CPU runtime; needs micromamba
# GRIDFOLD_RUNTIMES is the folder that the last two and Intel's ocloc are put in.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

record=$build_dir/kernels
downloads=${GRIDFOLD_RUNTIMES:-$PWD/build-runtimes}

run_tests() {
    "$build_dir/bin/gridfold" devices
    ctest --test-dir "$build_dir" --output-on-failure --no-tests=error --parallel "$jobs" \
        --timeout "${test_seconds:-600}" "$@" "${ctest_options[@]}"
}

run_pocl() {
    export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
    run_tests -L device
}

run_small() {
    POCL_MAX_WORK_GROUP_SIZE=64 POCL_MEMORY_LIMIT=1 run_pocl
}

run_rusticl() {
    install_packages rusticl
    export OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd RUSTICL_ENABLE=llvmpipe
    if [[ $("$build_dir/bin/gridfold" devices 2>&1) == *"cut long loops short"* ]]; then
        run_tests -L tiny
    else
        # imaging.fit takes over twenty minutes here.
        test_seconds=7200 run_tests -L device
    fi
}

# run_from_conda FOLDER PACKAGE
run_from_conda() {
    local root=$downloads/$1
    if [[ ! -d $root/etc/OpenCL/vendors ]]; then
        command -v micromamba >/dev/null || die "this runtime comes from conda-forge; install micromamba"
        say "Installing $2 into $root"
        quietly micromamba create -y -p "$root" -c conda-forge "$2"
    fi
    # PoCL needs its own linker, and both need a later C++ library than the distribution's.
    export OCL_ICD_VENDORS=$root/etc/OpenCL/vendors PATH=$PATH:$root/bin LD_PRELOAD=$root/lib/libstdc++.so.6
    run_tests -L device
}

run_pocl7() {
    # Its default way of running work-groups miscompiles VkFFT.
    POCL_WORK_GROUP_METHOD=cbs run_from_conda pocl7 'pocl>=7'
}

run_intel() {
    run_from_conda intel intel-opencl-rt
}

run_oclgrind() {
    install_packages check
    rm -rf "$record"
    mkdir "$record"
    local status=0
    export OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so GRIDFOLD_RECORD=$record
    export OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 OCLGRIND_MAX_ERRORS=20 OCLGRIND_MAX_WGSIZE=64
    # It does not know all the instructions that optimising and inlining make.
    export OCLGRIND_BUILD_OPTIONS="-cl-opt-disable -Dalways_inline="
    local preload=$build_dir/lib/librecord_kernels.so:$build_dir/lib/liboclgrind_aids.so
    OCLGRIND_UNINITIALIZED=1 LD_PRELOAD=$preload run_tests -L tiny -L gpu-form -V >"$record/log" || status=$?
    # Its check of uninitialised values crashes on shuffles of wide vectors. Here new buffers hold NaN instead.
    LD_PRELOAD=$preload run_tests -L tiny -L cpu-form -V >>"$record/log" || status=$?

    # Oclgrind prints what it finds, but lets the test pass.
    grep -E '(Passed|Failed|Timeout|Exception).* sec$' "$record/log"
    if grep -E -A 5 -m 6 '^[0-9]+: (Invalid |Uninitialized |Controlflow |.*data race|.*divergence|Oclgrind -|OCLGRIND)' \
        "$record/log"; then
        die "Oclgrind found faults; see $record/log"
    fi
    ((status == 0)) || die "tests failed; see $record/log"

    local kernel missed=()
    for kernel in $(grep -rhzoP '(?m)^(__)?kernel\s[^{]*?void\s+\K\w+' cl | tr '\0' '\n' | sort -u); do
        [[ -e $record/$kernel.launched ]] || missed+=("$kernel")
    done
    ((${#missed[@]} == 0)) || die "no test labelled tiny launches: ${missed[*]}"
    echo "$(find "$record" -name '*.launched' | wc -l) kernels ran without a report"
}

# Installing ocloc's package would register Intel's driver with every OpenCL program, so it is only unpacked.
unpack_ocloc() {
    local root=$downloads/ocloc
    if [[ ! -x $root/usr/bin/ocloc ]]; then
        command -v apt-get >/dev/null || die "there is no ocloc; install Intel's compute runtime"
        say "Unpacking intel-opencl-icd into $root"
        rm -rf "$root"
        mkdir -p "$root"
        (cd "$root" && quietly apt-get download intel-opencl-icd && dpkg-deb --extract ./*.deb .)
    fi
    local library
    library=$(find "$root" -name 'libocloc.so*' -print -quit)
    export PATH=$PATH:$root/usr/bin LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${library%/*}
}

run_targets() {
    install_packages compilers
    command -v ocloc >/dev/null || unpack_ocloc
    # Where Debian keeps NVIDIA's libraries.
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/lib/x86_64-linux-gnu/nvidia/current
    /usr/bin/python3 scripts/kernels/check.py "$record" "$@"
    /usr/bin/python3 -m pytest -q -p no:cacheprovider tests/portability/test_kernel_checks.py
}

run_forms() {
    run_targets --both-forms
}

names=()
while (($# > 0)) && [[ $1 != -- ]]; do
    [[ $1 != tests && $1 != from_conda && $(type -t "run_$1") == function ]] || die "there is no runtime '$1'"
    names+=("$1")
    shift
done
ctest_options=("${@:2}")
((${#names[@]} > 0)) || names=(pocl small oclgrind forms rusticl pocl7 intel)

install_packages build test
build all
unset GRIDFOLD_DEVICE
failed=()
for name in "${names[@]}"; do
    say "Runtime: $name"
    # A subshell keeps each one's environment apart. It is no condition, since that would switch -e off.
    set +e
    (set -e; "run_$name")
    status=$?
    set -e
    ((status == 0)) || failed+=("$name")
done
((${#failed[@]} == 0)) || die "failed on: ${failed[*]}"
