# shellcheck shell=bash
# What the other scripts share. Sourcing it moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck disable=SC2034
jobs=$(getconf _NPROCESSORS_ONLN)

say() {
    printf '\n== %s\n' "$*" >&2
}

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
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
        say "No apt here, so nothing is installed. docs/installing.md lists what the build needs."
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
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends -o Dpkg::Use-Pty=0 "${missing[@]}" >/dev/null
}

# build PRESET [TARGET...]
build() {
    local preset=$1
    shift
    say "Building (preset $preset)"
    cmake --preset "$preset" --log-level=WARNING >/dev/null
    cmake --build --preset "$preset" ${1:+--target "$@"}
}
