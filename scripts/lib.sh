# Shared by the other scripts, which source it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/sluice

fail() {
  echo "$*" >&2
  exit 1
}

os_codename() {
  sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

as_root() {
  if [[ $(id -u) == 0 ]]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "This needs root, and there is no sudo. As root, run: $*"
  fi
}

update_package_lists() {
  [[ -n ${package_lists_are_fresh:-} ]] || as_root apt-get update -qq >&2
  package_lists_are_fresh=yes
}

# Prints the installed packages that apt-get would remove to make room for these. If apt-get cannot install
# them at all, this prints nothing, and the installation itself says why.
packages_displaced_by() {
  { apt-get install --simulate --no-install-recommends "$@" 2>/dev/null || true; } |
    awk '$1 == "Remv" { print $2 }' | paste -s -d ' '
}

# Installs whichever of these Debian packages are missing. It never removes one.
need() {
  local package displaced missing=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that the equivalents of these are installed: $*" >&2
    return
  fi
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  update_package_lists
  displaced=$(packages_displaced_by "${missing[@]}")
  [[ -z $displaced ]] || fail "Stopped: to install ${missing[*]}, apt-get would remove: $displaced
If you can do without those, run this yourself, and then try again:
  sudo apt-get install --no-install-recommends ${missing[*]}
To keep them, work in a container instead. docker/Dockerfile builds Sluice in one."
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove \
    "${missing[@]}" >&2
}

# Picks one of the package names given on standard input: the oldest Boost from 1.81 on.
pick_boost() {
  sed -n 's/^libboost-url\(1\.[0-9]*\)-dev.*/\1/p' | sort -V | awk -F. '$2 >= 81 && !found++'
}

# unpack_boost FOLDER PACKAGE...: the folder appears only once it is complete.
unpack_boost() {
  local folder=$1 scratch archive
  shift
  mkdir -p "$cache"
  scratch=$(mktemp -d "$folder.XXXXXX")
  (cd "$scratch" && apt-get download -qq "$@" >&2) || {
    rm -rf "$scratch"
    fail "apt-get could not download $*. Check the network and apt's sources, and try again."
  }
  for archive in "$scratch"/*.deb; do dpkg-deb --extract "$archive" "$scratch/files"; done
  # CMake then links the static library, so the program does not depend on this folder.
  find "$scratch/files" -name 'libboost_*-variant-shared.cmake' -delete
  mv --no-target-directory "$scratch/files" "$folder"
  rm -rf "$scratch"
}

# Debian 12's default Boost is too old, and the headers of two versions cannot both be installed. Where
# another version is in the way, the newer one is unpacked into the cache, and CMake is pointed there.
need_boost() {
  command -v dpkg-query >/dev/null || return 0
  local version packages unpacked
  version=$({ dpkg-query -W -f '${db:Status-Status} ${Package}\n' 'libboost-url*-dev' 2>/dev/null || true; } |
    sed -n 's/^installed //p' | pick_boost)
  [[ -z $version ]] || return 0

  # Machines that share a home folder may differ in release and architecture.
  unpacked=$cache/boost-$(os_codename)-$(uname -m)
  if [[ ! -d $unpacked ]]; then
    echo "Looking with apt-get for Boost 1.81 or later" >&2
    update_package_lists
    version=$(apt-cache search --names-only '^libboost-url1' | pick_boost)
    [[ -n $version ]] || fail "Sluice needs Boost 1.81 or later: Debian 12, Ubuntu 24.04 or newer."
    packages=("libboost$version-dev" "libboost-url$version-dev")
    if apt-get install --simulate --no-install-recommends --no-remove "${packages[@]}" &>/dev/null; then
      need "${packages[@]}"
      return
    fi
    echo "Boost $version conflicts with installed packages. They stay, and it is unpacked into $unpacked." >&2
    unpack_boost "$unpacked" "${packages[@]}"
  fi
  export CMAKE_PREFIX_PATH=$unpacked/usr${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
}

# What the program is built from, besides Boost.
library_packages=(libssl-dev libspdlog-dev libfmt-dev libyaml-cpp-dev libsimdjson-dev libcli11-dev libsqlite3-dev
  libcctz-dev prometheus-cpp-dev libjs-chart.js libhiredis-dev libpq-dev libutf8proc-dev libre2-dev libzstd-dev
  zlib1g-dev)

need_build_tools() {
  need g++ cmake ninja-build ccache mold pkgconf ca-certificates tzdata nlohmann-json3-dev "${library_packages[@]}"
  need_boost
}

need_package_tools() {
  need_build_tools
  need dpkg-dev file
}

need_test_tools() {
  need_build_tools
  need libgtest-dev libgmock-dev librapidcheck-dev
}

# The tests start servers of their own from these. Without them, those tests report a skip.
need_cluster_servers() {
  need postgresql pgbouncer redis-server
}

# need_base_archive CODENAME [PACKAGE,...] [ARCHITECTURE]
# Sets `base_archive` to a minimal root of that release, which reaches its mirror as this machine does. For another
# architecture, the packages are only unpacked, since their scripts cannot run here.
need_base_archive() {
  local release=$1 included=${2:-} architecture=${3:-} options=(--variant=minbase)
  base_archive=$cache/base-$release${included:+-$included}${architecture:+-$architecture}.tar
  [[ -z $(find "$base_archive" -mtime -7 2>/dev/null) ]] || return 0
  need mmdebstrap
  [[ -z $architecture ]] || options=(--variant=extract --architectures="$architecture")
  [[ -z $included ]] || options+=(--include="$included")
  echo "Making a clean root with mmdebstrap: $base_archive" >&2
  mkdir -p "$cache"
  mmdebstrap --quiet "${options[@]}" --format=tar --dpkgopt='path-exclude=/usr/share/locale/*' \
    --aptopt="$(apt-config dump Acquire::Check-Date Acquire::Check-Valid-Until Acquire::http::Proxy)" \
    "$release" >"$base_archive.partial"
  mv "$base_archive.partial" "$base_archive"
}

project_version() {
  sed -n 's/^project(sluice VERSION \([^ ]*\) .*/\1/p' "$root/CMakeLists.txt"
}

# The release archives run on this glibc, and on any later one.
# shellcheck disable=SC2034  # for the caller
oldest_glibc=2.36

is_part_of_glibc() {
  [[ $1 =~ ^(libc\.so\.6|libm\.so\.6|ld-linux-x86-64\.so\.2|ld-linux-aarch64\.so\.1)$ ]]
}

# Prints the shared libraries that a program or a library names.
needed_libraries() {
  LC_ALL=C readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]$/\1/p'
}

# build PRESET TARGET [CMAKE OPTION]...
build() {
  local preset=$1 target=$2
  shift 2
  # Lets the compiler's cache serve any clone, wherever it lies.
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  cmake -S "$root" --preset "$preset" --log-level=WARNING "$@" >/dev/null
  cmake --build "$root/build/$preset" --target "$target" --parallel "$(nproc)" >&2
}

build_release() {
  need_build_tools
  local tests=()
  [[ -f $root/build/release/CMakeCache.txt ]] || tests=(-DSLUICE_TESTS=OFF)
  build release sluice "${tests[@]}"
}

# npm takes only what was published before this day, so that a new release of an indirect dependency cannot break
# a run. Move it forward when a script names a newer package.
npm_published_before=2026-12-28

# Sets `node_modules` to a folder in the cache that holds these npm packages.
need_npm_packages() {
  local folder
  folder=$cache/npm-$(echo "$npm_published_before $*" | sha256sum | cut -c1-12)
  if [[ ! -f $folder/installed ]]; then
    echo "Installing with npm, into $folder: $*" >&2
    command -v npm >/dev/null || need npm
    mkdir -p "$folder"
    npm install --prefix "$folder" --before "$npm_published_before" --no-audit --no-fund --loglevel=error "$@" >&2
    touch "$folder/installed"
  fi
  # shellcheck disable=SC2034  # for the caller
  node_modules=$folder/node_modules
}

has_node() {
  local version
  version=$(node --version 2>/dev/null) || return 1
  version=${version#v}
  ((${version%%.*} >= $1))
}

# need_node MAJOR: puts that version of Node.js, or a later one, on PATH. Debian 12 has 18.
need_node() {
  if (($1 <= 18)) && ! command -v node >/dev/null; then need nodejs; fi
  ! has_node "$1" || return 0
  PATH=$cache/node/bin:$PATH
  ! has_node "$1" || return 0
  command -v micromamba >/dev/null || fail "This needs Node.js $1 or later. Install it, or micromamba."
  echo "Installing with micromamba, into $cache/node: nodejs 24" >&2
  micromamba create -y -q -p "$cache/node" -c conda-forge nodejs=24 >&2
  hash -r
}

# Builds the release binary, unless SLUICE_BINARY names one.
need_sluice() {
  [[ -n ${SLUICE_BINARY:-} ]] || build_release
  SLUICE_BINARY=${SLUICE_BINARY:-$root/build/release/sluice}
  [[ -f $SLUICE_BINARY && -x $SLUICE_BINARY ]] || fail "SLUICE_BINARY is not a program: $SLUICE_BINARY"
  SLUICE_BINARY=$(realpath "$SLUICE_BINARY")
}

# need_sluice_with PRESET TARGET...: builds Sluice and these programs of the tests, unless SLUICE_BINARY names one.
need_sluice_with() {
  local preset=$1 target
  shift
  if [[ -z ${SLUICE_BINARY:-} ]]; then
    need_test_tools
    for target in sluice "$@"; do build "$preset" "$target" -DSLUICE_TESTS=ON; done
    SLUICE_BINARY=$root/build/$preset/sluice
  fi
  need_sluice
}

# run_e2e 'SUITE...' [OPTION OF NODE'S TEST RUNNER]...
# Replaces this shell with those suites of tests/e2e, in a network namespace that has only loopback. Of this
# shell's variables, they get SLUICE_BINARY and those named SLUICE_E2E_*.
run_e2e() {
  local suites name variables=() launcher=() reporter=(--test-reporter=spec)
  read -ra suites <<<"$1"
  shift
  need iproute2 util-linux
  need_node 18
  [[ " $*" != *" --test-reporter"[=\ ]* ]] || reporter=()
  for name in SLUICE_BINARY "${!SLUICE_E2E_@}"; do variables+=("$name=${!name:-}"); done
  variables+=(SLUICE_E2E_NODE_MODULES="${node_modules:-}"
    PATH="${node_modules:+$node_modules/.bin:}$(dirname "$(command -v node)"):/usr/sbin:/usr/bin:/sbin:/bin")
  # Older sanitizers cannot start under the wider address randomisation of newer kernels.
  if grep -qsa '__[at]san_init' "${SLUICE_BINARY:-}" && setarch -R true 2>/dev/null; then launcher=(setarch -R); fi
  ulimit -n "$(ulimit -Hn)"
  exec "${launcher[@]}" unshare --map-root-user --net env -i "${variables[@]}" \
    sh -c 'ip link set lo up && exec "$@"' sh node "${reporter[@]}" "$@" "$root/tests/e2e/run.cjs" "${suites[@]}"
}
