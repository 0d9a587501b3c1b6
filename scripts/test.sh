#!/bin/bash
# Installs what is missing, builds and runs the tests. Arguments go to CTest: scripts/test.sh -R imaging
#   GRIDFOLD_PRESET     a preset of CMakePresets.json, such as asan
#   GRIDFOLD_TEST_DATA  the folder of real data, without which the tests on it are skipped

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

preset=${GRIDFOLD_PRESET:-default}
install_packages build test
build "$preset"
say "Testing"
ctest --preset "$preset" --parallel "$jobs" "$@"
