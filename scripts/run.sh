#!/usr/bin/env bash
# Builds build/rankscope and runs the cluster analysis under mpirun.
#
#   scripts/run.sh -d DUMPS [options]   on your dumps
#   scripts/run.sh                      on a simulated job with a slow rank
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

build build rankscope
rankscope=$ROOT/build/rankscope

if (($# == 0)); then
  demo=$ROOT/build/demo
  rm -rf "$demo"
  "$rankscope" simulate -o "$demo" --fault rank=5,cause=frequency
  echo
  set -- -d "$demo"
fi

launcher=(mpirun)
((EUID != 0)) || launcher+=(--allow-run-as-root)
exec "${launcher[@]}" "$rankscope" cluster "$@"
