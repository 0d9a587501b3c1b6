#!/bin/bash
# Builds the manual as a site, checks its links, and runs the tutorials' commands. It installs what is missing.
#   scripts/docs.sh --site  leaves out the tutorials

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

[[ $* == "" || $* == --site ]] || die "usage: scripts/docs.sh [--site]"
install_packages build test bindings docs
build all

manual=$build_dir/manual
rm -rf "$manual"
say "Building the site"
/usr/bin/python3 -B scripts/manual/pages.py "$build_dir/bin/gridfold" "$manual"
quietly /usr/bin/python3 -m mkdocs build --strict --config-file "$manual/mkdocs.yml"
/usr/bin/python3 -B scripts/manual/links.py "$manual/site"

if (($# == 0)); then
    say "Running the tutorials"
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    # A reader has an installed gridfold, and not a build tree.
    quietly cmake --install "$build_dir" --prefix "$scratch/prefix"
    quietly tests/bindings/install_r.sh "$build_dir"
    MPLBACKEND=agg /usr/bin/python3 -B scripts/manual/tutorials.py "$scratch/prefix" "$build_dir" "$scratch"
fi
say "The manual is $manual/site/index.html"
