#!/usr/bin/env bash
# Builds a .deb and a tarball in build/packages.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${BUILD_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}"
build build rankscope
cpack --config "$ROOT/build/CPackConfig.cmake" -B "$ROOT/build/packages" "$@"
