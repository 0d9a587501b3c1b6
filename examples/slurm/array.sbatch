#!/bin/bash
# One cross-validation as eight shards, then the same script once more, which merges them and refits:
#   shards=$(sbatch --parsable --array=0-7 array.sbatch species.csv env.csv tuned --env-l2 1e-4:1:9)
#   sbatch --dependency=afterany:$shards array.sbatch species.csv env.csv tuned --env-l2 1e-4:1:9
# Shards that failed can be submitted again on their own, with --array=3,7.
#SBATCH --job-name=gridfold
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=1:00:00
#SBATCH --requeue
set -euo pipefail

die() {
    echo "array.sbatch: $*" >&2
    exit 2
}

species=${1:?usage: sbatch [--array=0-N] array.sbatch SPECIES ENV OUT [options of sdm cv]}
env=${2:?give the table of covariates}
out=${3:?give a folder that every node can write to}

# The data and the drivers' kernel caches go on the node's own disk.
local_disk=$(mktemp -d "${SLURM_TMPDIR:-/tmp}/gridfold-XXXXXX")
trap 'rm -rf "$local_disk"' EXIT
cp "$species" "$local_disk/species.csv"
cp "$env" "$local_disk/env.csv"
export POCL_CACHE_DIR=$local_disk/pocl CUDA_CACHE_PATH=$local_disk/cuda
export POCL_MAX_PTHREAD_COUNT=$SLURM_CPUS_PER_TASK

# Slurm describes only the array at hand, and --array=3,7 has two tasks. So the first array to use OUT leaves its
# range there, and a task is always the same share of that.
shard=()
if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
    range=$out/array-range
    if [[ ! -s $range ]]; then
        first=${SLURM_ARRAY_TASK_MIN:-0}
        last=${SLURM_ARRAY_TASK_MAX:-$((first + SLURM_ARRAY_TASK_COUNT - 1))}
        ((last - first + 1 == SLURM_ARRAY_TASK_COUNT)) ||
            die "this array has gaps and is the first in $out; submit a whole range, such as --array=0-7"
        mkdir -p "$out"
        echo "$first-$last" >"$range.$SLURM_ARRAY_TASK_ID"
        mv "$range.$SLURM_ARRAY_TASK_ID" "$range"
    fi
    IFS=- read -r first last <"$range"
    ((first <= SLURM_ARRAY_TASK_ID && SLURM_ARRAY_TASK_ID <= last)) ||
        die "task $SLURM_ARRAY_TASK_ID is not in the array $first-$last; delete $range to deal the work out anew"
    shard=(--shard "$((SLURM_ARRAY_TASK_ID - first))/$((last - first + 1))")
fi

# Outside an array there is no shard, and that is the run that merges.
gridfold sdm cv --species "$local_disk/species.csv" --env "$local_disk/env.csv" --out "$out" ${shard[@]+"${shard[@]}"} "${@:4}"
