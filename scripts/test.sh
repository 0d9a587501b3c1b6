#!/bin/bash
# Installs what is missing, builds and runs the tests. Arguments go to CTest: scripts/test.sh -R imaging
#   GRIDFOLD_PRESET     a preset of CMakePresets.json, such as asan
#   GRIDFOLD_TEST_DATA  the folder of real data, without which the tests on it are skipped

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages build test bindings
build all
say "Testing"
ctest --preset "$preset" --parallel "$jobs" "$@"
