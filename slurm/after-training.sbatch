#!/usr/bin/env bash
# Trains, then analyses the dumps before the job gives up its nodes and their disks. Copy the last
# three lines to the end of your own script, or run this one:
#
#   sbatch --nodes=COUNT after-training.sbatch DUMPS OUT TRAINING_COMMAND...
#
#SBATCH --job-name=train
#SBATCH --exclusive

dumps=${1:?give the folder that the profiler writes to}
out=${2:?give a shared folder for the results}
shift 2
original=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o)
PATH=$PATH:$(dirname "${original%%.sbatch*}")

"$@"

training_status=$?
rankscope-step -d "$dumps" -o "$out"
exit "$training_status"
