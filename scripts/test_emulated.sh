#!/usr/bin/env bash
# Builds the tests for aarch64, as the tarball is built, and runs them under QEMU. Options go to CTest.
# It takes Linux 6.7, where a namespace can have emulators of its own.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
# shellcheck source=scripts/toolchain.sh
source "$ROOT/scripts/toolchain.sh"

# These call this system's compiler, or limit the address space, which QEMU does not pass on.
NOT_EMULATED='^(package|slurm)\.|Plugin\.IsBuiltBy|Safeguards\.(ARunGoesOnWithTheThreads|WantOfMemory)'

install_packages "${TEST_PACKAGES[@]}"
prepare_toolchain aarch64
once compile_package googletest -DCMAKE_CXX_FLAGS_RELEASE=-O0
once compile_package rapidcheck -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DRC_ENABLE_GTEST=ON
# The emulated site: this distribution's glibc and Open MPI.
once unpack_packages site install --download-only --no-install-recommends libc-bin libopenmpi3
build build/portable/aarch64/build all "${TOOLCHAIN_OPTIONS[@]}" -DRANKSCOPE_TESTS=ON

export QEMU_LD_PREFIX=$TOOLCHAIN/site
unshare --map-root-user --mount sh -ec '
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
  cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
  exec "$@"' - ctest --test-dir "$TOOLCHAIN/build" --parallel "$JOBS" --output-on-failure \
  --no-tests=error --exclude-regex "$NOT_EMULATED" "$@"
