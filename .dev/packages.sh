# shellcheck shell=bash disable=SC2034
# What each command of ./dev needs, and how to get it.
#
# Releases name some packages differently. 'a|b' is the first of those that apt has, and a * stands for the newest.

BUILD_PACKAGES=(g++ make cmake ninja-build 'pkgconf|pkg-config' ccache openssl 'libboost-url-dev|libboost-url1.*-dev'
  libssl-dev libgflags-dev libgoogle-glog-dev libfmt-dev nlohmann-json3-dev libsimdjson-dev libexpat1-dev libcbor-dev
  zlib1g-dev libnghttp2-dev libcrypt-dev libre2-dev libcsv-dev libbrotli-dev libzstd-dev liburing-dev librdkafka-dev
  'libyang2-dev|libyang-dev' libluajit-5.1-dev libprotobuf-dev libgumbo-dev)
TEST_PACKAGES=(libgtest-dev libgmock-dev librapidcheck-dev curl ca-certificates iproute2 util-linux lua-socket)
PACKAGING_PACKAGES=(dpkg-dev file)
BENCH_PACKAGES=(python3 nginx-light wrk nghttp2-client)
PEER_PACKAGES=("${BENCH_PACKAGES[@]}" python3-venv python3-dev nghttp2-server chromium openmpi-bin kcat maven
  default-jre-headless "${PACKAGING_PACKAGES[@]}" git groff-base clang-19)
# Peers of the scenarios and the client.
PEER_PACKAGES+=(python3-django gunicorn tinyproxy-bin)
# What the manual's examples read JSON with.
PEER_PACKAGES+=(jq)
# A module that wrk scripts require.
PEER_PACKAGES+=(lua-cjson)
# Peers of the streams.
PEER_PACKAGES+=(python3-websockets python3-grpcio python3-protobuf protobuf-compiler)
# What the httpbin routes are compared with.
PEER_PACKAGES+=(python3-httpbin)
# Completion is tested in the real shells.
PEER_PACKAGES+=(zsh)
# The live view is tested in tmux, and the metrics with promtool.
PEER_PACKAGES+=(tmux 'promtool|prometheus')
LINT_PACKAGES=(git python3-venv python3-dev clang-format-19 clang-tidy-22 shellcheck)
SANITIZER_PACKAGES=(clang-19 libclang-rt-19-dev llvm-19)
PYTHON_PACKAGES=(ruff==0.6.9 mypy==1.11.2 hdrhistogram==0.10.3)

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/hello

fail() {
  echo "dev: $1" >&2
  exit 2
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# choose WANTED NAMES: prints the package among NAMES, one on each line, that WANTED stands for. Fails if there is none.
choose() {
  local pattern patterns
  IFS='|' read -ra patterns <<<"$1"
  for pattern in "${patterns[@]}"; do
    pattern=${pattern//./\\.}
    grep -x -- "${pattern//\*/[0-9]*}" <<<"$2" | sort -V | tail -n 1 | grep . && return
  done
  return 1
}

# need PACKAGE...: installs those that are missing. It never removes a package or starts a service.
need() {
  [[ -z ${HELLO_NO_INSTALL:-} ]] || return 0
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "dev: this system has no apt, so nothing is installed for you. You need the equivalents of:" >&2
    echo "${*%%|*}" | fold -s -w 100 | sed 's/^/  /' >&2
    return
  fi
  local wanted names absent=()
  names=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
  for wanted in "$@"; do choose "$wanted" "$names" >/dev/null || absent+=("$wanted"); done
  ((${#absent[@]} > 0)) || return 0

  local may_install=yes
  ((EUID == 0)) || command -v sudo >/dev/null || may_install=
  if [[ -n $may_install ]]; then
    as_root apt-get update -qq || echo "dev: going on with the package lists as they are" >&2
  fi
  local package missing=() unavailable=()
  names=$(apt-cache pkgnames)
  for wanted in "${absent[@]}"; do
    if package=$(choose "$wanted" "$names"); then missing+=("$package"); else unavailable+=("${wanted//|/ or }"); fi
  done
  if ((${#unavailable[@]} > 0)); then
    fail "apt's package lists lack:$(printf '\n  %s' "${unavailable[@]}")
Run apt-get update as root, or add a source that has them. If you have them from elsewhere, set HELLO_NO_INSTALL=1."
  fi
  [[ -n $may_install ]] || fail "there is no sudo. As root, run: apt-get install ${missing[*]}"
  install_packages "${missing[@]}"
}

install_packages() {
  local missing=("$@")
  echo "dev: installing ${missing[*]}"
  if apt-get install --simulate --no-install-recommends "${missing[@]}" | grep '^Remv' >&2; then
    fail "that would remove the packages above, which set-up never does. (The headers of two Boost versions
conflict, for example.) If you can do without them, run as root: apt-get install ${missing[*]}"
  fi
  # shellcheck disable=SC2016
  as_root bash -c '
    # Debian starts a service on installing it, unless this file forbids that.
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
      trap "rm -f $policy" EXIT
      printf "#!/bin/sh\nexit 101\n" >$policy
      chmod +x $policy
    fi
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove --no-install-recommends "$@" >/dev/null || exit
    # Nor should a newly installed server start at the next boot.
    if [[ " $* " == *" prometheus "* ]]; then update-rc.d prometheus disable; fi
    if [[ " $* " == *" nginx-light "* && $0 == no-nginx ]]; then update-rc.d nginx disable; fi
  ' "$([[ -e /usr/sbin/nginx ]] && echo had-nginx || echo no-nginx)" "${missing[@]}"
}

# Puts a Python with PYTHON_PACKAGES first in PATH.
need_python() {
  local environment=$CACHE/python
  if [[ $(cat "$environment/installed" 2>/dev/null) != "${PYTHON_PACKAGES[*]}" ]]; then
    python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check "${PYTHON_PACKAGES[@]}"
    echo "${PYTHON_PACKAGES[*]}" >"$environment/installed"
  fi
  export PATH=$environment/bin:$PATH
}
