# shellcheck shell=bash
# Sourced by the tests that are shell scripts.

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# skip REASON: CTest shows the test as skipped. In CI everything has to run.
skip() {
  [[ -z ${CI:-} ]] || fail "$1"
  echo "SKIPPED: $1"
  exit 77
}

# expect_text FILE TEXT
expect_text() {
  grep -qF -- "$2" "$1" || fail "$1 lacks '$2':"$'\n'"$(cat "$1")"
}

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() {
  [[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"
}

# simulate_job PROGRAM FOLDER: 16 ranks on node-000 and node-001; rank 11, on node-001, is slow.
simulate_job() {
  "$1" simulate -o "$2" --fault rank=11,cause=frequency >/dev/null
}

# in_two_processes COMMAND...: on loopback, with the files of its session in the current folder.
in_two_processes() {
  mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader \
    --mca oob_tcp_if_include lo --mca orte_tmpdir_base "$PWD" -n 2 "$@"
}
