#!/usr/bin/env bash
# A post-mortem of dumps on a file system that all nodes share.
#
#   sbatch [--ntasks=CORES] shared-storage.sbatch -d DUMPS -o OUT [RANKSCOPE_OPTION...]
#
#SBATCH --job-name=rankscope
#SBATCH --output=rankscope-%j.log
#SBATCH --ntasks=2
#SBATCH --time=30

# Slurm runs a copy of this script. rankscope-step is on PATH, or beside the original.
original=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o)
PATH=$PATH:$(dirname "${original%%.sbatch*}")
exec rankscope-step "$@"
