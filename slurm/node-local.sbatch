#!/usr/bin/env bash
# A post-mortem on the training job's own nodes, each of which reads the dumps on its own disk.
# OUT is written by the first node, so name a shared folder.
#
#   sbatch --nodelist=NODES --nodes=COUNT node-local.sbatch -d DUMPS -o OUT [RANKSCOPE_OPTION...]
#
#SBATCH --job-name=rankscope
#SBATCH --output=rankscope-%j.log
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=30

# Slurm runs a copy of this script. rankscope-step is on PATH, or beside the original.
original=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o)
PATH=$PATH:$(dirname "${original%%.sbatch*}")
exec rankscope-step "$@"
