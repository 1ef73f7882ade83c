# shellcheck shell=bash
# Configuring and building.

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local options=()
  if [[ ! -f $1/CMakeCache.txt ]]; then
    if command -v ninja >/dev/null; then options+=(-G Ninja); fi
    if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  fi
  # Another compiler's new warnings should not stop a newcomer.
  if [[ -n ${CI:-} ]]; then options+=(-DHELLO_WERROR=ON); fi
  cmake -S . -B "$1" --log-level=WARNING "${options[@]}" "${@:2}" >/dev/null
}

# build FOLDER [CMAKE_OPTION...] -- TARGET...
build() {
  local folder=$1 options=()
  for (( ; ; )); do
    shift
    [[ $1 == -- ]] && break
    options+=("$1")
  done
  configure "$folder" "${options[@]}"
  # With paths made relative, one checkout's objects serve the next.
  CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 cmake --build "$folder" --parallel "$(nproc)" --target "${@:2}"
}

# build_programs [OTHER_TARGET...]
# shellcheck disable=SC2120
build_programs() {
  need "${BUILD_PACKAGES[@]}"
  local options=()
  [[ -f build/CMakeCache.txt ]] || options=(-DHELLO_BUILD_TESTS=OFF)
  build build "${options[@]}" -- hello performance "$@"
}
