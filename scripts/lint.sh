#!/usr/bin/env bash
# Runs the linters on the given files, or on all. Needs the build folder of scripts/test.sh.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$ROOT"
install_packages "${LINT_PACKAGES[@]}"

if (($# == 0)); then
  mapfile -t files < <(git ls-files --cached --others --exclude-standard)
else
  files=("$@")
fi

# matching PATTERN: those of the files that match, one a line.
matching() {
  printf '%s\n' "${files[@]}" | { grep -E "$1" || true; }
}

# each PATTERN COMMAND...: runs the command on the files that match.
each() {
  matching "$1" | xargs -r -d '\n' "${@:2}"
}

each '\.(cpp|hpp)$' clang-format --dry-run --Werror
each '\.(sh|sbatch)$|^\.ci/run$|^slurm/' shellcheck --external-sources
if [[ -n $(matching '\.(py|ipynb)$') ]]; then
  install_ruff
  each '\.(py|ipynb)$' ruff check --quiet
  each '\.py$' ruff format --check --quiet
  each '^(docs|scripts|src)/.*\.py$' mypy --no-error-summary
fi
if [[ -n $(matching '\.js$') ]]; then
  install_web_tools
  node_modules/.bin/tsc
  each '\.js$' node_modules/.bin/eslint
fi
each '\.cpp$' -n 1 -P "${JOBS:-$(nproc)}" clang-tidy -p build --quiet \
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-error 2>&1 |
  { grep -v ' warnings\? generated\.$' || true; }
