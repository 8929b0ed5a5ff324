#!/usr/bin/env bash
# Builds packages in build/packages.
#
#   package.sh --arch x86_64|aarch64    a tarball for that processor, which needs only glibc 2.28
#   package.sh [CPACK_OPTION...]        a .deb and a tarball for systems like this one
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
# shellcheck source=scripts/toolchain.sh
source "$ROOT/scripts/toolchain.sh"

[[ ${1:-} != --arch=* ]] || set -- --arch "${1#*=}" "${@:2}"
if [[ ${1:-} == --arch ]]; then
  if [[ ! ${2:-} =~ ^(x86_64|aarch64)$ ]]; then
    echo "error: --arch takes x86_64 or aarch64" >&2
    exit 2
  fi
  prepare_toolchain "$2"
  shift 2
  folder=build/portable/$ARCH/build
  build "$folder" rankscope "${TOOLCHAIN_OPTIONS[@]}"
else
  install_packages "${BUILD_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}"
  folder=build
  build "$folder" rankscope
fi
cpack --config "$ROOT/$folder/CPackConfig.cmake" -B "$ROOT/build/packages" "$@"
