#!/usr/bin/env bash
# Runs the scripts of slurm/ on a real Slurm, in namespaces whose only network is a loopback.
#
#   slurm_test.sh BUILD_FOLDER [CASE...]
set -euo pipefail
tests=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tests/shell.sh
source "$tests/shell.sh"
# shellcheck source=tests/slurm/cluster.sh
source "$tests/slurm/cluster.sh"

build=$(readlink -f "$1")
if (($$ != 1)); then
  (find_slurm "$build") || skip "Slurm is absent; scripts/test.sh unpacks it"
  isolated=(unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc)
  "${isolated[@]}" true || skip "the test needs root's right to make namespaces"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  work=$work "${isolated[@]}" "$0" "$@" && exit
  tail -n 8 "$work"/slurm/*.log
  exit 1
fi
shift

export RANKSCOPE=$build/rankscope
scripts=$tests/../slurm
# shellcheck disable=SC2016  # a name that a careless script would run
shared=$work/'a b;$(touch hacked) "q'\'' *%j'
own=$work/nodes/local/dumps

prepare_dumps() {
  local node
  simulate_job "$RANKSCOPE" "$shared"
  "$RANKSCOPE" -d "$shared" -o plain >plain.log
  last_line=$(sed -n '/^Results in/q; /./p' plain.log | tail -n 1)
  for node in node-000 node-001; do
    mkdir "$work/disks/$node/dumps"
    cp -al "$shared/$node"_* "$work/disks/$node/dumps"
  done
}

queue_is_empty() {
  [[ -z $(squeue --noheader) ]]
}

job_field() {
  scontrol show job "$1" | grep -o "\b$2=[^ ]*" | cut -d = -f 2
}

# expect_verdict LOG OUT: all ranks were read, with a plain run's result, which ends the log.
expect_verdict() {
  wait_until queue_is_empty
  expect_text "$1" "Read 16 ranks"
  expect_equal "the end of $1" "$(tail -n 1 "$1")" "$last_line"
  cmp {plain,"$2"}/cluster_analysis_output/verdict.json
  if grep '^warning' "$1" || [[ -e hacked ]]; then fail "$1 has warnings, or a path was run"; fi
}

test_shared_storage_with_srun() {
  job=$(sbatch --parsable --nodes=2 "$scripts/shared-storage.sbatch" -d "$shared" \
    -o "$shared/out" --fail-on-verdict)
  expect_verdict "rankscope-$job.log" "$shared/out"
  expect_equal "the exit code" "$(job_field "$job" ExitCode)" 4:0

  job=$(sbatch --parsable --hold --wrap true \
    --exclude="$(cat "$shared/out/cluster_analysis_output/faulty_hosts.txt")")
  expect_equal "the excluded nodes" "$(job_field "$job" ExcNodeList)" node-001
  scancel "$job"
}

test_own_disks_with_mpirun() {
  job=$(RANKSCOPE_LAUNCHER=mpirun sbatch --parsable --nodelist='node-[000-001]' --nodes=2 \
    "$scripts/node-local.sbatch" -d "$own" -o own)
  expect_verdict "rankscope-$job.log" own
}

test_step_after_failed_training_follows_shared_links_to_own_disks() {
  local dump
  mkdir links
  for dump in "$shared"/node-*; do ln -s "$own/${dump##*/}" links; done
  job=$(sbatch --parsable --nodes=2 --ntasks-per-node=2 "$scripts/after-training.sbatch" \
    links linked sh -c 'exit 7')
  expect_verdict "slurm-$job.out" linked
  expect_equal "the exit code" "$(job_field "$job" ExitCode)" 7:0
}

test_submit_after_failed_training_on_its_nodes() {
  job=$(sbatch --parsable --nodes=2 --wrap 'exit 1')
  # Each node's disk is a mount below this shared folder.
  "$scripts/rankscope-submit" --after "$job" --on-its-nodes -- -d nodes -o chained >/dev/null
  expect_verdict "rankscope-$job.log" chained
}

test_submit_sizes_from_dumps_that_training_has_yet_to_write() {
  job=$(sbatch --parsable --hold --wrap 'mv unwritten late')
  cp -al "$shared" unwritten
  truncate --size=2G unwritten/checkpoint
  "$scripts/rankscope-submit" --after "$job" --comment='a b' -- -d late -o "$shared/late" >/dev/null
  scontrol release "$job"
  expect_verdict "rankscope-$job.log" "$shared/late"
  analysis=$(head -n 1 "rankscope-$job.log")
  expect_equal "the cores" "$(job_field "$analysis" NumTasks)" 3
  expect_equal "the memory" "$(job_field "$analysis" MinMemoryCPU)" 6G

  job=$("$scripts/rankscope-submit" --hold --exclude=node-001 -- -d late)
  expect_equal "the cores that one node can give" "$(job_field "$job" NumTasks)" 1
  scancel "$job"
}

test_tasks_that_mpi_does_not_join_are_refused() {
  if srun --nodes=2 --mpi=none "$RANKSCOPE" -d "$shared" -o refused 2>refused.log; then
    fail "srun --mpi=none succeeded"
  fi
  expect_text refused.log "MPI did not join them"
  [[ ! -e refused ]] || fail "a result was written"
}

test_a_task_of_a_training_step_runs_it_alone() {
  # shellcheck disable=SC2016
  echo '[ "$SLURM_PROCID" != 1 ] || "$RANKSCOPE" -d "$1" -o alone; echo trained' >train.sh
  srun --nodes=2 --mpi=pmix sh train.sh "$shared" >alone.log 2>&1
  expect_text alone.log "Read 16 ranks"
}

test_scancel_leaves_earlier_results_whole() {
  echo 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n' \
    >endless.sql
  cp -r plain cancelled
  job=$("$scripts/rankscope-submit" --ntasks=4 --mem=1G -- -d "$shared" -o cancelled \
    -m all,endless.sql)
  wait_until test -e cancelled/cluster_analysis_output/.lock
  scancel "$job"
  wait_until queue_is_empty
  expect_equal "the state" "$(job_field "$job" JobState)" CANCELLED
  diff -r --exclude='.*' plain cancelled
  "$RANKSCOPE" -d "$shared" -o cancelled >/dev/null
}

cd "$work"
find_slurm "$build"
start_cluster "$work"
prepare_dumps
(($# > 0)) || mapfile -t cases < <(compgen -A function test_)
for case in "$@" "${cases[@]}"; do
  echo "${SECONDS}s: $case"
  "$case"
done
