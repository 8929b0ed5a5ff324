#!/usr/bin/env bash
# Fuzzes each reader with libFuzzer, under the address and undefined-behaviour sanitizers.
# An input that breaks a reader is left in build-fuzz/findings.
#
#   scripts/fuzz.sh [SECONDS_PER_FILE [PATTERN]]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

seconds=${1:-10}
pattern=${2:-}

# Each is below the dump that it belongs to, but for the GPU profiles, which are named themselves.
files=(
  text/profiler_info_0.json
  text/profiler_metadata.json
  text/ASCEND_PROFILER_OUTPUT/step_trace_time.csv
  text/ASCEND_PROFILER_OUTPUT/communication.json
  text/ASCEND_PROFILER_OUTPUT/communication_matrix.json
  text/ASCEND_PROFILER_OUTPUT/operator_memory.csv
  text/ASCEND_PROFILER_OUTPUT/memory_record.csv
  ascend_ms/ASCEND_PROFILER_OUTPUT/step_trace_time.csv
  monitor/msmonitor_1_20250101000000000_1.jsonl
  archive/job.tar
  analysis/analysis.db
  profiler/ascend_pytorch_profiler.db
  msprof/analyze/communication.json
  msprof/device_0/info.json.0
  kernels/kernel_details.csv
  exports/op_summary.csv
  trace/trace_view.json
  gzipped/trace_view.json.gz
  gpu/trace.json
  gpu/nsight.db
)

install_packages clang libclang-rt-dev "${TEST_PACKAGES[@]}"
flags="-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr -fno-sanitize-recover=all"
flags+=" -fsanitize-ignorelist='$ROOT/tests/fuzz/ignore.txt' -D_GLIBCXX_ASSERTIONS"
for program in write_seeds reader_fuzzer; do
  build build-fuzz "$program" -DRANKSCOPE_TESTS=ON -DCMAKE_BUILD_TYPE=Fuzz \
    -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS="$flags"
done

programs=$ROOT/build-fuzz/tests/fuzz
findings=$ROOT/build-fuzz/findings
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$findings"

status=0
for file in "${files[@]}"; do
  [[ $file == *"$pattern"* ]] || continue
  name=${file//\//-}
  dumps=$work/$name/dumps
  corpus=$work/$name/corpus
  "$programs/write_seeds" "$ROOT/tests/fuzz/seeds" "$dumps"
  mkdir "$dumps/archive" "$dumps/gzipped"
  gzip <"$dumps/trace/trace_view.json" >"$dumps/gzipped/trace_view.json.gz"
  tar -cf "$dumps/archive/job.tar" -C "$dumps" text kernels
  install -D "$dumps/$file" "$corpus/seed"
  dump=${file%%/*}
  [[ $dump != gpu ]] || dump=$file

  if FUZZED_FILE=$dumps/$file FUZZED_DUMP=$dumps/$dump "$ROOT/build-fuzz/reader_fuzzer" "$corpus" \
    -max_total_time="$seconds" -timeout=5 -artifact_prefix="$findings/$name-" 2>"$work/log"; then
    echo "$file: $(tail -n 1 "$work/log")"
  else
    echo "$file: FAILED"
    grep -v '^#[0-9]' "$work/log" | tail -n 60
    status=1
  fi
done
exit "$status"
