#!/bin/bash
# One cross-validation on two nodes, with a rank for each GPU. Submit it again to continue after a time limit.
#SBATCH --job-name=gridfold
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --mem=32G
#SBATCH --time=2:00:00
set -euo pipefail

data=${1:?usage: sbatch mpi.sbatch VIS OUT [options of image cv]}
out=${2:?give a folder that every node can write to}

# The data and the drivers' kernel caches go on each node's own disk.
local_disk=${SLURM_TMPDIR:-/tmp}/gridfold-$SLURM_JOB_ID
on_each_node() { srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 "$@"; }
on_each_node mkdir -p "$local_disk"
trap 'on_each_node rm -rf "$local_disk"' EXIT
sbcast "$data" "$local_disk/data"
export POCL_CACHE_DIR=$local_disk/pocl CUDA_CACHE_PATH=$local_disk/cuda
export POCL_MAX_PTHREAD_COUNT=$SLURM_CPUS_PER_TASK

# Where srun cannot start Open MPI's ranks, use: mpirun gridfold-mpi ...
srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    gridfold-mpi image cv "$local_disk/data" --out "$out" "${@:3}"
