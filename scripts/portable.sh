#!/bin/bash
# Packs the command, the device tests and the benchmarks into an archive that runs from any folder, with
# no root and no network, on a machine that has only glibc and an OpenCL driver. See docs/how-to/clusters.md.

export GRIDFOLD_PRESET=${GRIDFOLD_PRESET:-portable}
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages build test portable
build all
say "Packing"
/usr/bin/python3 -B scripts/portable/pack.py "$build_dir"
