#!/usr/bin/env bash
# Builds everything and runs all tests. Other options go to CTest.
#
#   scripts/test.sh [--sanitize] [CTEST_OPTION...]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

folder=build
options=(-DRANKSCOPE_TESTS=ON)
if [[ ${1:-} == --sanitize ]]; then
  shift
  folder=build-sanitize
  options+=(-DRANKSCOPE_SANITIZE=ON)
fi
[[ -z ${CI:-} ]] || options+=(-DRANKSCOPE_WERROR=ON)

install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
# Elsewhere the browser tests run if these are there already, and are skipped if not.
if [[ -n ${CI:-} ]]; then
  command -v chromium >/dev/null || install_packages chromium
  install_web_tools
fi
# The test of slurm/ needs root.
if [[ $folder == build ]] && ((EUID == 0)) && command -v apt-get >/dev/null; then
  unpack_slurm "$ROOT/build/slurm"
fi
build "$folder" all "${options[@]}"
ctest --test-dir "$ROOT/$folder" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
