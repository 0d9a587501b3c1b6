#!/bin/bash
# scripts/demo.sh [FOLDER]: installs what is missing, builds, and cross-validates both models on simulated data.

out=$(realpath -m "${1:-$(dirname "$0")/../demo-output}")
export GRIDFOLD_PRESET=release
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages build
build all

gridfold() {
    say "gridfold $*"
    "$build_dir/bin/gridfold" "$@"
}

mkdir -p "$out"
cd "$out"
gridfold devices
gridfold image simulate --out disk --overwrite
gridfold image cv disk/visibilities.npz --out disk-cv --overwrite
gridfold sdm simulate --out community --overwrite
gridfold sdm cv --species community/species.csv --env community/env.csv --folds 3 --factors 0,2,5 \
    --out community-cv --overwrite

say "The pictures"
ls "$out"/{disk,community}-cv/*.png
printf '\nThe command is %s\n' "$build_dir/bin/gridfold"
