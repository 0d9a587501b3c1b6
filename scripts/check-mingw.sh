#!/bin/bash
# Compiles the compute library for Windows. It is not linked: Debian has no Windows build of what it needs.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages build check
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The dependencies' headers are portable. Links to them keep this system's own out of sight.
mkdir "$scratch/include"
ln -s /usr/include/{CL,Random123,clblast*.h,lapack*.h,vk[fF]*} "$scratch/include"

say "Compiling with MinGW"
find "$PWD"/src/{core,device,compute,folds,imaging,sdm,tune} -name '*.c' -print0 |
    xargs -0 -P "$jobs" -n 1 x86_64-w64-mingw32-gcc-posix -std=gnu11 -D_XOPEN_SOURCE=700 -DGFOLD_BUILDING_SHARED \
        -Wall -Wextra -Wpedantic -Wshadow -Wno-format-truncation -Werror -I include -I src -I . \
        -isystem "$scratch/include" -isystem "$scratch/include/vkFFT" -S -o - >/dev/null
