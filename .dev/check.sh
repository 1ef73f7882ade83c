# shellcheck shell=bash
# Tests, linters and fuzzers.

WITH_CLANG=(-DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19
  -DCMAKE_CXX_COMPILER_LAUNCHER="$PWD/.dev/precompiled")

# ctest_in FOLDER [CTEST_ARGUMENT...]
ctest_in() {
  # Most tests wait more than they compute.
  "${launcher[@]}" ctest --test-dir "$1" --parallel "$(($(nproc) + 1))" --output-on-failure --no-tests=error \
    --output-log "$PWD/$1/ctest.log" "${@:2}"
  if [[ -n $with_peers ]] && grep '(Skipped)' "$1/ctest.log" >&2; then
    echo "dev: with --all, no test may skip" >&2
    exit 1
  fi
}

# The tests in which threads share data, as patterns of their names, and the programs that they run.
THREADED_TESTS=(
  unit.LineSink unit.SpoolTest unit.FileSink unit.Kafka unit.PasswordChecker unit.Api unit.EmbeddedServer unit.AnyLoop
  unit.RunLoad e2e.Control e2e.Logging e2e.DjangoShop.EachAccount unit.Batch e2e.RequestLog
  e2e.Passwords e2e.Reload e2e.Storage e2e.Shutdown e2e.CollectorYang e2e.Memory.LongLags e2e.Limits.OutOfConnections
  e2e.Schedule e2e.EchoLoad.TheServerSees e2e.EchoLoad.CtrlC e2e.Load.AWarmUp e2e.LiveView.ShowsAScenario e2e.LiveMetrics.Agree e2e.DyingServer
  e2e.Verdict.DoesNotDepend e2e.Publish.Discovers e2e.Scenario.TheExamples unit.Stubs.EachStep e2e.Stubs.Reload e2e.StubFiles.AResponse
)
THREADED_PROGRAMS=(hello performance collector_test services_test server_test api_test net_test)

# threaded_tests FOLDER
# Prints one pattern for all of THREADED_TESTS. Fails if one of them matches nothing, as after a test is renamed.
threaded_tests() {
  local pattern listed IFS='|'
  listed=$(ctest --test-dir "$1" --show-only)
  for pattern in "${THREADED_TESTS[@]}"; do
    grep -q ": $pattern" <<<"$listed" || fail "no test is named $pattern; see THREADED_TESTS in .dev/check.sh"
  done
  echo "^(${THREADED_TESTS[*]})"
}

# test_sanitized FOLDER SANITIZERS [CTEST_ARGUMENT...]
test_sanitized() {
  local targets=(all) chosen=.
  if [[ -n $only_threaded ]]; then targets=("${THREADED_PROGRAMS[@]}"); fi
  build build -DHELLO_BUILD_TESTS=ON -- e2e_test without_io_uring
  # The other runs use io_uring where the machine allows it, so this one tests the way without.
  local launcher=()
  if [[ $2 != thread ]]; then launcher=(build/test/tools/without_io_uring); fi
  need "${SANITIZER_PACKAGES[@]}"
  # A folder that g++ was configured in cannot change its compiler.
  grep -qs 'CMAKE_CXX_COMPILER:.*clang' "$1/CMakeCache.txt" || rm -f "$1/CMakeCache.txt"
  build "$1" "${WITH_CLANG[@]}" -DHELLO_BUILD_TESTS=ON -DHELLO_SANITIZE="$2" -- "${targets[@]}"
  # One run: the sanitized unit tests, and the plain black-box tests against the sanitized programs.
  mkdir -p "$1/both"
  echo 'subdirs(../test/unit ../test/simulation ../../build/test/e2e)' >"$1/both/CTestTestfile.cmake"
  if [[ -n $only_threaded ]]; then chosen=$(threaded_tests "$1/both"); fi
  local left_out='^e2e\.(Installed|Package|OtherBuild|Demo|Manual)'
  # These repeat one comparison hundreds of times to count its verdicts, which takes minutes when sanitized.
  left_out+='|^unit\.ComparisonAccuracy|^simulation\.Turns'
  # Its own thread keeps a process from making a user namespace.
  if [[ $2 == thread ]]; then left_out+='|WithoutRoot'; fi
  # Without TZ, each log line makes glibc read the zone again, under a lock that ThreadSanitizer does not see.
  TZ=${TZ:-UTC0} TSAN_OPTIONS="suppressions='$PWD/test/sanitize/thread.supp'" HELLO_BUILD=$PWD/$1 \
    ctest_in "$1/both" --tests-regex "$chosen" --exclude-regex "$left_out" "${@:3}"
}

run_tests() {
  local sanitize=none with_peers='' only_threaded='' launcher=()
  while (($# > 0)); do
    case $1 in
      --all) with_peers=yes ;;
      --threaded) only_threaded=yes ;;
      --sanitize) sanitize=both ;;
      --sanitize=address | --sanitize=thread) sanitize=${1#*=} ;;
      --) shift && break ;;
      *) fail "unknown option '$1'; ctest's own go after --" ;;
    esac
    shift
  done
  if [[ -n $only_threaded && $sanitize == none ]]; then fail "--threaded needs --sanitize"; fi
  need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  if [[ -n $with_peers ]]; then
    need "${PEER_PACKAGES[@]}"
    need_python
    export HELLO_TEST_KAFKA=1 HELLO_TEST_BUILDS=1
  fi
  if [[ $sanitize == none ]]; then
    build build -DHELLO_BUILD_TESTS=ON -- all
    ctest_in build "$@"
  fi
  if [[ $sanitize == address || $sanitize == both ]]; then test_sanitized build-address address,undefined "$@"; fi
  if [[ $sanitize == thread || $sanitize == both ]]; then test_sanitized build-thread thread "$@"; fi
}

# Fills the arrays cpp, shell and python from FILE..., or from the whole checkout.
sort_files() {
  local file files=("$@")
  (($# > 0)) || mapfile -t files < <(git ls-files --cached --others --exclude-standard)
  ((${#files[@]} > 0)) || fail "git lists no files here; name them, or use a checkout"
  cpp=() shell=() python=()
  for file in "${files[@]}"; do
    [[ -f $file ]] || continue
    case $file in
      *.cpp | *.hpp) cpp+=("$file") ;;
      *.py) python+=("$file") ;;
      *.sh | *.bash | *.sbatch) shell+=("$file") ;;
      *) if head -n 1 "$file" | grep -aqE '^#!.*(/| )(ba)?sh$'; then shell+=("$file"); fi ;;
    esac
  done
}

lint() {
  need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
  need_python
  sort_files "$@"
  if ((${#shell[@]} > 0)); then shellcheck --external-sources "${shell[@]}"; fi
  if ((${#python[@]} > 0)); then
    ruff check --no-cache "${python[@]}"
    ruff format --no-cache --check "${python[@]}"
    mypy --strict --cache-dir "$CACHE/mypy" "${python[@]}"
  fi
  python3 -B .dev/layers.py
  if ((${#cpp[@]} > 0)); then
    clang-format-19 --dry-run --Werror "${cpp[@]}"
    configure build-lint -DHELLO_BUILD_TESTS=ON -DHELLO_UNITY=OFF
    python3 -B .dev/tidy.py "$CACHE/tidy" "${cpp[@]}"
  fi
}

format() {
  need "${LINT_PACKAGES[@]}"
  need_python
  sort_files
  clang-format-19 -i "${cpp[@]}"
  ruff format --no-cache "${python[@]}"
  build_programs hello_manual
  cp build/{flags,warnings}.adoc docs/
}

fuzz() {
  need "${BUILD_PACKAGES[@]}" "${SANITIZER_PACKAGES[@]}"
  local seconds=${1:-60} targets=("${@:2}") source target
  if ((${#targets[@]} == 0)); then
    for source in test/fuzz/*_fuzzer.cpp; do targets+=("$(basename "$source" .cpp)"); done
  fi
  build build-fuzz "${WITH_CLANG[@]}" -DHELLO_BUILD_TESTS=OFF \
    -DHELLO_SANITIZE=address,undefined,fuzzer-no-link -- "${targets[@]}"
  for target in "${targets[@]}"; do
    mkdir -p "build-fuzz/corpus/$target"
    local options=(-max_total_time="$seconds" -artifact_prefix="build-fuzz/$target-" -verbosity=0 -print_final_stats=1)
    if [[ -f test/fuzz/$target.dict ]]; then options+=(-dict="test/fuzz/$target.dict"); fi
    echo "== $target"
    "build-fuzz/test/fuzz/$target" "${options[@]}" "build-fuzz/corpus/$target"
  done
}
