#!/usr/bin/env bash
# Runs the tarballs of `scripts/package.sh --arch` in a root that holds only their glibc, another
# processor's under QEMU, and compares what they write. It is too slow to prepare for CI.
#
#   portable_test.sh [ARCH...]    by default x86_64 and aarch64
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/shell.sh
source "$checkout/tests/shell.sh"

(($# > 0)) || set -- x86_64 aarch64
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="/opt/any where"

make_root() {
  local tarballs=("$checkout"/build/packages/rankscope-*-"$arch"-glibc*.tar.gz)
  [[ -f ${tarballs[-1]} ]] || fail "no tarball; run scripts/package.sh --arch $arch"
  mkdir -p "$root"/{lib64,tmp,data} "$root$prefix"
  ln -s lib64 "$root/lib"
  cp -L "$compiler/$triple"/sysroot/lib64/{ld-linux*,lib{c,dl,m,pthread,resolv,rt,util}.so.?} \
    "$root/lib64"
  tar -xf "${tarballs[-1]}" -C "$root$prefix" --strip-components=1
  emulator=()
  if [[ $arch != "$(uname -m)" ]]; then
    cp "$(command -v "qemu-$arch-static")" "$root/qemu"
    emulator=(/qemu)
  fi
}

# rankscope ARGUMENT...: in the root. Its loader finds $ORIGIN only through /proc.
rankscope() {
  mkdir -p "$root/proc"
  unshare --map-root-user --pid --fork --root="$root" --wd=/data --mount-proc \
    "${emulator[@]}" "$prefix/bin/rankscope" "$@"
}

# build_plugin COMPILER FILE: as docs/custom-recipes.md shows.
build_plugin() {
  "$1" -std=c++20 -O2 -shared -fPIC -I "$root$prefix/include" \
    "$checkout/docs/examples/long_kernels.cpp" -o "$2"
}

run_jobs() {
  local kind
  simulate_job rankscope job
  rankscope -d job -o out/main >main.txt
  expect_equal "the faulty host" "$(cat out/main/*/faulty_hosts.txt)" node-001
  rankscope -d job -o out/recipes -m all,everything --export_type db,text,hdf5,xlsx >recipes.txt 2>&1
  for kind in h5 xlsx; do
    compgen -G "out/recipes/*/*.$kind" >/dev/null || fail "no .$kind file"
  done
  rankscope advisor all -d job -o out/advice >advice.txt

  for kind in gz bz2 xz zst; do
    tar -caf "../tmp/job.tar.$kind" job
    rankscope -d "/tmp/job.tar.$kind" -o "/tmp/$kind" >/dev/null
    expect_equal "the faulty host in .tar.$kind" "$(cat "../tmp/$kind"/*/faulty_hosts.txt)" node-001
  done

  ! compgen -G '../tmp/rankscope-*' >/dev/null || fail "an unpacked archive was left behind"

  # This root has no locale to name its entries in.
  python3 -c 'import zipfile; zipfile.ZipFile("../tmp/names.zip", "w").writestr("\u4efb", "")'
  ! rankscope -d /tmp/names.zip -o /tmp/names 2>../tmp/refusal || fail "an entry was lost"
  expect_text ../tmp/refusal C.UTF-8

  build_plugin "$compiler/bin/$triple-g++" ../tmp/plugin.so
  rankscope -d job -o out/plugin --plugin /tmp/plugin.so --export_type text >plugin.txt
  expect_text plugin.txt LongKernels

  ! OMPI_COMM_WORLD_SIZE=2 RANKSCOPE_MPI=1 rankscope -d job -o /tmp/launched 2>../tmp/refusal ||
    fail "it ran alone under a launcher"
  expect_text ../tmp/refusal "use Open MPI 4 or 5"
}

# With this system's own compiler and Open MPI.
run_on_this_system() {
  local program=$root$prefix/bin/rankscope status=0
  cd "$root/tmp"
  build_plugin c++ own.so
  in_two_processes "$program" -d ../data/job -o own -m all,long_kernels --plugin own.so >own.txt
  expect_equal "the faulty host under MPI" "$(cat own/*/faulty_hosts.txt)" node-001
  expect_text own.txt "long_kernels: "
  cmake -S "$checkout/tests/package/consumer" -B consumer -G Ninja \
    -DCMAKE_PREFIX_PATH="$root$prefix" >/dev/null
  cmake --build consumer >/dev/null
  consumer/consumer ../data/job embedded >hosts || status=$?
  expect_equal "the embedding program's answer" "$status $(cat hosts)" "4 node-001"
}

for arch in "$@"; do
  root=$work/$arch
  triple=$arch-conda-linux-gnu
  compiler=$checkout/build/portable/$arch/compiler
  make_root
  cd "$root/data"
  run_jobs
  expect_text "$root$prefix/share/doc/rankscope/licences/libcsv/copyright" LGPL
  expect_text "$root$prefix/share/doc/rankscope/licences/hdf5/COPYING" "The HDF Group"
  ((${#emulator[@]} > 0)) || run_on_this_system
  # Workbooks and some file names hold the time of the run. The simulator numbers a database's
  # strings in the order in which the compiler evaluates arguments.
  diff -rq -x '*.xlsx' -x '*_20[0-9][0-9][01]*.*' -x advice.txt -x 'ascend_pytorch_profiler_*.db' \
    "$work/$1/data" "$root/data" || fail "$1 and $arch write different bytes"
  echo "$arch: passed, with $(find "$root/data" -type f | wc -l) files written"
done
