#!/usr/bin/env bash
# Installs or packs a build, and runs the main job from there, outside the checkout.
#
#   package_test.sh BUILD_FOLDER install|deb|tarball
set -euo pipefail
tests=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tests/shell.sh
source "$tests/shell.sh"

build=$(readlink -f "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
prefix="$work/moved here"

# libraries FILE: the name and the path of each that it loads.
libraries() {
  ldd "$1" | sed -n 's/^\t\(.*\) => \(.*\) (0x.*/\1 \2/p'
}

run_main_job() {
  local file
  for file in bin/rankscope-{step,submit} share/man/man1/rankscope.1 \
    share/bash-completion/completions/rankscope share/rankscope/slurm/node-local.sbatch \
    include/rankscope/plugin.hpp; do
    [[ -s $prefix/$file ]] || fail "$file is missing"
  done
  compgen -G "$prefix/share/rankscope/notebooks/*.ipynb" >/dev/null || fail "no notebook"
  libraries "$prefix/bin/rankscope" >loaded
  expect_text loaded "librankscope.so $prefix/"

  simulate_job "$prefix/bin/rankscope" job
  in_two_processes "$prefix/bin/rankscope" -d job --export_type db,hdf5,xlsx
  expect_equal "the faulty host" "$(cat job/cluster_analysis_output/faulty_hosts.txt)" node-001
  compgen -G 'job/cluster_analysis_output/*.h5' >/dev/null || fail "no HDF5 file"
  tar -czf job.tar.gz job
  "$prefix/bin/rankscope" -d job.tar.gz -o unpacked >/dev/null || fail "no archive was read"
}

test_install() {
  local status=0
  cmake --install "$build" --prefix "$work/first" >/dev/null
  mv first "$prefix"
  run_main_job
  cmake -S "$tests/package/consumer" -B consumer -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  cmake --build consumer
  consumer/consumer job embedded >hosts || status=$?
  expect_equal "the embedding program's answer" "$status $(cat hosts)" "4 node-001"
  in_two_processes consumer/consumer job launched >hosts || true
  expect_equal "its answer under MPI" "$(cat hosts)" node-001
}

test_deb() {
  command -v dpkg-shlibdeps >/dev/null || skip "dpkg-dev is absent"
  cpack --config "$build/CPackConfig.cmake" -G DEB -B "$work"
  dpkg-deb --field ./*.deb Depends >depends
  expect_text depends libopenmpi
  expect_text depends libhdf5
  expect_text depends libarchive
  dpkg-deb --extract ./*.deb root
  mv root/usr "$prefix"
  run_main_job
}

test_tarball() {
  local mpi module
  cpack --config "$build/CPackConfig.cmake" -G TGZ -B "$work"
  mkdir "$prefix"
  tar -xf ./*.tar.gz -C "$prefix" --strip-components=1
  run_main_job

  # Whatever it loads from outside is glibc's, or Open MPI and what that loads.
  ! grep libmpi loaded || fail "a plain run needs MPI"
  for module in "$prefix"/lib*/librankscope_*.so; do libraries "$module" >>loaded; done
  mpi=$(sed -n 's/^libmpi\.so[^ ]* //p' loaded)
  [[ $mpi != "$prefix"* ]] || fail "the tarball brings its own MPI"
  libraries "$mpi" >allowed
  expect_equal "what the site must provide" "$(grep -vF "$prefix" loaded | grep -vxFf allowed |
    grep -vE '^lib(mpi|c|m|resolv)\.so')" ""
}

"test_$2"
