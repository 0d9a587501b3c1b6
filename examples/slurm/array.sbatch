#!/bin/bash
# One cross-validation as eight shards, then the same script once more, which merges them and refits:
#   shards=$(sbatch --parsable --array=0-7 array.sbatch species.csv env.csv tuned --env-l2 1e-4:1:9)
#   sbatch --dependency=afterany:$shards array.sbatch species.csv env.csv tuned --env-l2 1e-4:1:9
#SBATCH --job-name=gridfold
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=1:00:00
#SBATCH --requeue
set -euo pipefail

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

# Outside an array there is no shard, and that is the run that merges.
shard=${SLURM_ARRAY_TASK_ID:+--shard=$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT}
gridfold sdm cv --species "$local_disk/species.csv" --env "$local_disk/env.csv" --out "$out" ${shard:+"$shard"} "${@:4}"
