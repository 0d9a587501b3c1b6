# shellcheck shell=bash
# What the other scripts share. Sourcing it moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=$(getconf _NPROCESSORS_ONLN)
preset=${GRIDFOLD_PRESET:-default}
build_dir=$PWD/build-$preset
build_dir=${build_dir%-default}

say() {
    printf '\n== %s\n' "$*" >&2
}

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || die "$* failed:"$'\n'"$output"
}

# packages_of GROUP...
packages_of() {
    local group packages
    while read -r group packages; do
        if [[ -n $group && " $* " == *" $group "* ]]; then
            tr ' ' '\n' <<<"$packages"
        fi
    done <scripts/packages.txt | sort -u
}

# install_packages GROUP...: installs those of scripts/packages.txt that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "No apt here, so nothing is installed. docs/how-to/installing.md lists what the build needs."
        return
    fi
    local package missing=() as_root=()
    for package in $(packages_of "$@"); do
        if [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) != *" ok installed"* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return
    fi
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing${as_root[*]:+ with sudo}: ${missing[*]}"
    # An unrelated source that is down must not stop the install.
    "${as_root[@]}" apt-get update -qq || true
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# build TARGET...
build() {
    say "Building in $build_dir"
    quietly cmake --preset "$preset"
    cmake --build --preset "$preset" --parallel "$jobs" --target "$@"
}
