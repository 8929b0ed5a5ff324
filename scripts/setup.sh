# shellcheck shell=bash
# Sourced by the other scripts: installs missing Debian or Ubuntu packages, and builds.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# With paths relative to the checkout, its build folders share their objects.
export CCACHE_BASEDIR=$ROOT

JOBS=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

BUILD_PACKAGES=(
  ccache
  cmake
  g++
  libarchive-dev
  libboost-dev
  libcereal-dev
  libcli11-dev
  libcsv-dev
  libfmt-dev
  libhdf5-dev
  libopenmpi-dev
  libsqlite3-dev
  libxlsxwriter-dev
  libyaml-cpp-dev
  ninja-build
  nlohmann-json3-dev
  openmpi-bin
  rapidjson-dev
  robin-map-dev
  zlib1g-dev
)

# shellcheck disable=SC2034  # used by the scripts that source this one
PACKAGING_PACKAGES=(
  dpkg-dev
  file
)

# shellcheck disable=SC2034
TEST_PACKAGES=(
  "${PACKAGING_PACKAGES[@]}"
  fish
  groff-base
  iproute2
  libgmock-dev
  libgtest-dev
  librapidcheck-dev
  python3
  python3-h5py
  python3-ipykernel
  python3-matplotlib
  python3-nbclient
  python3-openpyxl
  python3-pandas
  zsh
)

# shellcheck disable=SC2034
LINT_PACKAGES=(
  clang-format
  clang-tidy
  git
  mypy
  shellcheck
)

# install_packages PACKAGE...
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "note: not Debian or Ubuntu; expecting the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# unpack_slurm FOLDER: for the test of slurm/. Installing these packages would start their daemons.
unpack_slurm() {
  [[ ! -d $1 ]] || return 0
  local packages=(slurm-client slurm-wlm-basic-plugins slurmctld slurmd) libraries archive
  apt-cache show slurmd &>/dev/null || apt-get update -qq
  mapfile -t libraries < <(apt-cache depends "${packages[@]}" | awk '/^  Depends: lib/ { print $2 }')
  install_packages "${libraries[@]}"
  mkdir -p "$1.partial"
  (cd "$1.partial" && apt-get download -qq "${packages[@]}")
  for archive in "$1.partial"/*.deb; do dpkg-deb --extract "$archive" "$1.partial"; done
  mv "$1.partial" "$1"
}

# The linters and the browser driver of package.json. They need Node.js 18 or later.
install_web_tools() {
  command -v npm >/dev/null || install_packages nodejs npm
  [[ $ROOT/node_modules/.package-lock.json -nt $ROOT/package-lock.json ]] ||
    (cd "$ROOT" && npm ci --ignore-scripts --no-audit --no-fund >&2)
}

# Puts ruff on PATH. Debian 12 has no package of it.
install_ruff() {
  ! command -v ruff >/dev/null || return 0
  local version=0.16.9
  local folder=$ROOT/build/ruff-$version
  if [[ ! -x $folder/bin/ruff ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "error: the Python linter ruff is missing; put ruff $version or micromamba on PATH" >&2
      return 1
    fi
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge --no-deps \
      "ruff=$version" >&2
  fi
  PATH=$folder/bin:$PATH
}

# build FOLDER TARGET [CMAKE_OPTION...]: FOLDER is below the checkout.
build() {
  local folder=$ROOT/$1 target=$2
  shift 2
  install_packages "${BUILD_PACKAGES[@]}"
  # CMake fetches ECharts with npm, unless it is given a copy.
  [[ -n ${RANKSCOPE_ECHARTS:-} ]] || command -v npm >/dev/null || install_packages npm
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    set -- -G Ninja "$@"
  fi
  cmake -S "$ROOT" -B "$folder" --log-level=WARNING "$@" >&2
  cmake --build "$folder" --target "$target" --parallel "$JOBS" >&2
}
