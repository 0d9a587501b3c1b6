#!/bin/bash
# The long sweep on PoCL posing as five GPUs: see docs/explanation/portability.md.
# Arguments go to pytest, as -k mi250.
#   GRIDFOLD_TEST_DATA  the folder of real data

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

[[ -d ${GRIDFOLD_TEST_DATA:-}/data ]] || die "point GRIDFOLD_TEST_DATA at the folder of real data"
install_packages build test
build all
GRIDFOLD_BIN=$build_dir/bin /usr/bin/python3 -B -m pytest -q -s -p no:cacheprovider tests/posed/long_sweep.py "$@"
