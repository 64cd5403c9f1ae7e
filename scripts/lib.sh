# Shared by the other scripts, which source it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/sluice

fail() {
  echo "$*" >&2
  exit 1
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

# Installs whichever of these Debian packages are missing.
need() {
  local package missing=()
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
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Picks one of the package names given on standard input: the oldest Boost from 1.81 on.
pick_boost() {
  sed -n 's/^libboost-url\(1\.[0-9]*\)-dev.*/\1/p' | sort -V | awk -F. '$2 >= 81 && !found++'
}

# Debian 12's default Boost is too old, so the version is named.
need_boost() {
  command -v dpkg-query >/dev/null || return 0
  local version
  version=$({ dpkg-query -W -f '${db:Status-Status} ${Package}\n' 'libboost-url*-dev' 2>/dev/null || true; } |
    sed -n 's/^installed //p' | pick_boost)
  if [[ -z $version ]]; then
    echo "Installing with apt-get: Boost 1.81 or later" >&2
    update_package_lists
    version=$(apt-cache search --names-only '^libboost-url1' | pick_boost)
  fi
  [[ -n $version ]] || fail "Sluice needs Boost 1.81 or later: Debian 12, Ubuntu 24.04 or newer."
  need "libboost$version-dev" "libboost-url$version-dev"
}

need_build_tools() {
  need g++ cmake ninja-build ccache mold ca-certificates tzdata libssl-dev nlohmann-json3-dev libspdlog-dev \
    libfmt-dev libyaml-cpp-dev libsimdjson-dev libcli11-dev libsqlite3-dev libcctz-dev prometheus-cpp-dev \
    libjs-chart.js libhiredis-dev libpq-dev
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
  need postgresql redis-server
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

# Sets `node_modules` to a folder in the cache that holds these npm packages.
need_npm_packages() {
  local folder
  folder=$cache/npm-$(echo "$*" | sha256sum | cut -c1-12)
  if [[ ! -f $folder/installed ]]; then
    echo "Installing with npm, into $folder: $*" >&2
    command -v npm >/dev/null || need npm
    mkdir -p "$folder"
    npm install --prefix "$folder" --no-audit --no-fund --loglevel=error "$@" >&2
    touch "$folder/installed"
  fi
  # shellcheck disable=SC2034  # for the caller
  node_modules=$folder/node_modules
}

# Runs Node.js with an empty environment, in a network namespace that has only loopback.
run_isolated_node() {
  [[ -n ${SLUICE_BINARY:-} ]] || build_release
  need iproute2 util-linux
  command -v node >/dev/null || need nodejs
  ulimit -n "$(ulimit -Hn)"
  # shellcheck disable=SC2016  # for the inner shell
  exec unshare --map-root-user --net env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin \
    SLUICE_BINARY="$(realpath "${SLUICE_BINARY:-$root/build/release/sluice}")" \
    sh -c 'ip link set lo up && exec "$@"' sh "$(command -v node)" "$@"
}
