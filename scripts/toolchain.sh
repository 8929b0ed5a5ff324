# shellcheck shell=bash
# Sourced after setup.sh: makes the compiler and the libraries for a tarball that needs only an old
# glibc. All of it goes below build/portable/ARCH, and each part is made once.

GLIBC=2.28

# Both processors get the same versions, because files record the library that wrote them.
# libstdc++ is the newest, since plug-ins and the site's MPI have to make do with it.
CONDA_GCC=14.3
CONDA_LIBRARIES=(
  bzip2
  'hdf5=1.14.6=nompi*'
  libcurl=8.18 # for HDF5; later ones bring ICU
  libgcc=16.2
  liblzma-devel
  'libsqlite=3.52.0=*_0' # without ICU
  libstdcxx=16.2
  zlib=1.3.2
  zstd
)

# These come from the distribution, in the versions that the tests run with. Its binaries need its
# own glibc, so those that are more than headers are compiled again: SOURCE_PACKAGE CMAKE_OPTION...
HEADER_PACKAGES=(libcereal-dev libcli11-dev nlohmann-json3-dev rapidjson-dev robin-map-dev)
SOURCE_PACKAGES=(
  'fmtlib -DFMT_DOC=OFF -DFMT_TEST=OFF'
  'libarchive -DENABLE_ACL=OFF -DENABLE_CAT=OFF -DENABLE_CPIO=OFF -DENABLE_OPENSSL=OFF
     -DENABLE_TAR=OFF -DENABLE_TEST=OFF -DENABLE_WERROR=OFF -DENABLE_XATTR=OFF'
  'libcsv'
  'libxlsxwriter -DUSE_NO_MD5=ON -DUSE_STANDARD_TMPFILE=OFF'
  'yaml-cpp -DYAML_CPP_BUILD_TESTS=OFF -DYAML_CPP_BUILD_TOOLS=OFF'
)

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

# conda_platform ARCH
conda_platform() {
  [[ $1 == x86_64 ]] && echo linux-64 || echo "linux-$1"
}

# conda_install FOLDER OPTION_OR_PACKAGE...
conda_install() {
  if ! command -v micromamba >/dev/null; then
    echo "error: the compiler and glibc $GLIBC come from conda-forge; put micromamba on PATH" >&2
    return 1
  fi
  quietly env CONDA_OVERRIDE_GLIBC=$GLIBC micromamba create --yes --override-channels \
    --channel conda-forge --prefix "$@"
}

# once STEP ARGUMENT...: runs a step unless it has succeeded with the same arguments.
once() {
  local stamp
  stamp=$TOOLCHAIN/done/$1-$(cksum <<<"$*" | cut -d' ' -f1)
  [[ ! -e $stamp ]] || return 0
  echo "Preparing $ARCH: ${1//_/ }${2:+ $2}${3:+ ...}" >&2
  "$@"
  mkdir -p "$TOOLCHAIN/done"
  touch "$stamp"
}

install_compiler() {
  conda_install "$TOOLCHAIN/compiler" "$@"
  # Else every file that it links would look for libraries in the compiler's folder.
  find "$TOOLCHAIN/compiler/lib/gcc" -name specs -exec sed -i 's/%{!static:-rpath [^}]*}//' {} +
}

install_libraries() {
  conda_install "$LIBRARIES" --platform "$(conda_platform "$ARCH")" "$@"
}

# Licences are kept as licences/LIBRARY/PACKAGE/, where cmake/BundleLibraries.cmake looks for them.
# It always takes licences/common, with the full texts that others refer to.
collect_licences() {
  local record library folder texts
  for record in "$LIBRARIES"/conda-meta/*.json; do
    texts=$(jq -r .link.source "$record")/info/licenses
    [[ $(jq -r .license "$record") != *GCC-exception* ]] || texts=$LIBRARIES/share/licenses/libstdc++
    for library in $(jq -r '.files[] | select(test("^lib/[^/]*\\.so\\.")) | .[4:]' "$record"); do
      folder=$LIBRARIES/licences/$library/$(jq -r .name "$record")
      mkdir -p "$folder"
      [[ ! -d $texts ]] || cp -rLT "$texts" "$folder"
      jq -r '"\(.name) \(.version), built by conda-forge. Licence: \(.license)"' "$record" \
        >"$folder/ORIGIN"
    done
  done
  mkdir -p "$LIBRARIES/licences/common/common-licenses"
  cp -L /usr/share/common-licenses/{Apache-2.0,GPL-[23],LGPL-2.1} \
    "$LIBRARIES/licences/common/common-licenses"
}

# This distribution's apt-get for ARCH and for sources, with lists of its own.
target_apt() {
  local arch=${ARCH/x86_64/amd64}
  quietly apt-get -o "Dir::State::Lists=$TOOLCHAIN/apt" -o "Dir::Cache=$TOOLCHAIN/apt" \
    -o "Dir::Etc::SourceList=$TOOLCHAIN/apt.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)" \
    -o "APT::Architecture=${arch/aarch64/arm64}" -o "APT::Architectures=${arch/aarch64/arm64}" "$@"
}

# unpack_packages NAME APT_ARGUMENT...: what apt downloads for ARCH is unpacked in $TOOLCHAIN/NAME.
unpack_packages() {
  local folder=$TOOLCHAIN/$1 archive
  shift
  mkdir -p "$folder/partial"
  (cd "$folder" && target_apt -y -o "Dir::Cache::Archives=$folder" "$@")
  for archive in "$folder"/*.deb; do dpkg-deb --extract "$archive" "$folder" && rm "$archive"; done
}

list_sources() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  [[ -n $(apt-get indextargets) ]] || "${as_root[@]}" apt-get update -qq
  mkdir -p "$TOOLCHAIN/apt/partial"
  # shellcheck disable=SC2016  # apt's own variables
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' \
    "Origin: $(dpkg-vendor --query Vendor)" | sort -u | sed 's/.*/deb &\ndeb-src &/' \
    >"$TOOLCHAIN/apt.list"
  target_apt update
}

# The compiler must not see /usr/include, which has this system's glibc.
copy_headers() {
  local package
  mkdir -p "$TOOLCHAIN/headers"
  for package in "$@" "$(dpkg-query --search /usr/include/boost/version.hpp | cut -d: -f1)"; do
    dpkg-query --listfiles "$package" | sed -nE 's,^/usr/(include/.*|.*/cmake/.*),\1,p' |
      tar -c -C /usr --no-recursion --files-from - | tar -x -C "$TOOLCHAIN/headers"
    mkdir -p "$LIBRARIES/licences/common/${package%%:*}"
    cp "/usr/share/doc/${package%%:*}/copyright" "$LIBRARIES/licences/common/${package%%:*}"
  done
  # RapidJSON 1.1.0 has an operator that no one can call, and that GCC 14 refuses to parse.
  sed -i '/GenericStringRef& operator=(const GenericStringRef& rhs) {/d' \
    "$TOOLCHAIN/headers/include/rapidjson/document.h"
}

# compile_package SOURCE_PACKAGE CMAKE_OPTION...
compile_package() {
  local package=$1 folder=$TOOLCHAIN/sources/$1 source library
  shift
  rm -rf "$folder"
  mkdir -p "$folder"
  (cd "$folder" && target_apt source --only-source "$package")
  source=$(dirname "$folder"/*/debian)
  [[ $package != libcsv ]] || cp "$ROOT/cmake/portable/libcsv.cmake" "$source/CMakeLists.txt"
  quietly cmake -S "$source" -B "$folder/build" -G Ninja "${TOOLCHAIN_OPTIONS[@]}" \
    -DCMAKE_INSTALL_PREFIX="$LIBRARIES" -DCMAKE_INSTALL_RPATH="\$ORIGIN" -DBUILD_SHARED_LIBS=ON \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O2 -DNDEBUG' "$@"
  quietly cmake --build "$folder/build" --target install --parallel "$JOBS"
  while read -r library; do
    mkdir -p "$LIBRARIES/licences/$library/$package"
    cp "$source/debian/copyright" "$LIBRARIES/licences/$library/$package"
    echo "$package $(dpkg-parsechangelog -l "$source/debian/changelog" -S Version), compiled from" \
      "$(dpkg-vendor --query Vendor)'s source package" >"$LIBRARIES/licences/$library/$package/ORIGIN"
  done < <(grep -o '[^/]*\.so\..*' "$folder/build/install_manifest.txt")
  rm -rf "$folder"
}

# prepare_toolchain ARCH: sets TOOLCHAIN, its folder, and TOOLCHAIN_OPTIONS, for CMake.
prepare_toolchain() {
  ARCH=$1
  TOOLCHAIN=$ROOT/build/portable/$ARCH
  LIBRARIES=$TOOLCHAIN/libraries
  TOOLCHAIN_OPTIONS=(--toolchain "$ROOT/cmake/portable/toolchain.cmake" -DRANKSCOPE_ARCH="$ARCH"
    -DRANKSCOPE_GLIBC="$GLIBC" -DRANKSCOPE_TOOLCHAIN="$TOOLCHAIN")
  local entry platform
  platform=$(conda_platform "$ARCH")

  install_packages "${BUILD_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}" jq
  # The build runs the program, for its man page.
  [[ $ARCH == "$(uname -m)" ]] || install_packages qemu-user-static
  once install_compiler "gxx_impl_$platform=$CONDA_GCC" "sysroot_$platform=$GLIBC"
  once install_libraries "${CONDA_LIBRARIES[@]}"
  once collect_licences "${CONDA_LIBRARIES[@]}"
  once copy_headers "${HEADER_PACKAGES[@]}"
  once list_sources
  # Only to link with. What is built for Open MPI 4 runs with 5 too.
  once unpack_packages mpi download libopenmpi-dev libopenmpi3
  for entry in "${SOURCE_PACKAGES[@]}"; do
    # shellcheck disable=SC2086  # split into words
    once compile_package $entry
  done
}
