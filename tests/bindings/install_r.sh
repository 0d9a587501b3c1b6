#!/bin/bash
# install_r.sh BUILD: installs the R package into BUILD/r/library, on the libraries that are built there.
set -euo pipefail

folder=$1/r
rm -rf "$folder"
mkdir -p "$folder/library"
cmake --install "$1" --prefix "$folder/prefix" >/dev/null
cp -R "$(dirname "$0")/../../bindings/r" "$folder/source"
GRIDFOLD_PREFIX=$folder/prefix R CMD INSTALL --preclean --library="$folder/library" "$folder/source"
