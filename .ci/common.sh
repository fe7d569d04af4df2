# shellcheck shell=bash
# What the stages share. They run from the top of the tree.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/build/tools/bin:$PATH
# Unlike apt, pip and npm, Maven asks a busy registry again only if it is told to.
export MAVEN_OPTS="${MAVEN_OPTS:-} -Dmaven.wagon.http.serviceUnavailableRetryStrategy.class=standard"

# Tracked and new files that match the patterns.
files() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

# Files whose first line matches the pattern.
scripts() {
    git grep --untracked -n -E "^#!.*$1" | awk -F: '$2 == 1 { print $1 }'
}

declare -A sanitizers=([asan]="address,undefined" [tsan]=thread)
# Older sanitizer runtimes crash under the wide address randomisation of newer kernels.
fixed_addresses=(setarch --addr-no-randomize)

# usage: build_sanitized asan | tsan
# Builds the program and the Check suites with clang, in build/asan or build/tsan.
build_sanitized() (
    mkdir -p "build/$1"
    cd "build/$1"
    exec 9>lock
    flock 9
    if [[ ! -f Makefile ]]; then
        local shim=
        if [[ $1 == tsan ]]; then
            shim=$PWD/c11_threads.o
            clang -O1 -g -Wall -Werror -c ../../.ci/c11_threads.c -o "$shim"
        fi
        "${fixed_addresses[@]}" ../../configure --quiet --enable-werror CC=clang LDFLAGS="$shim" \
            CFLAGS="-O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=${sanitizers[$1]} -fno-sanitize-recover=all"
    fi
    "${fixed_addresses[@]}" make --silent -j"$(nproc)" check TESTS=
)

# usage: check_sanitized asan | tsan
# Builds and runs the Check suites, and makes later tests use that build's program.
check_sanitized() {
    build_sanitized "$1"
    export ASAN_OPTIONS=detect_stack_use_after_return=1 UBSAN_OPTIONS=print_stacktrace=1
    export TSAN_OPTIONS="halt_on_error=1:second_deadlock_stack=1:suppressions='$PWD/.ci/tsan.supp'"
    export CK_TIMEOUT_MULTIPLIER=20 MILLRACE=build/$1/millrace MILLRACE_SANITIZERS=${sanitizers[$1]}
    "${fixed_addresses[@]}" make --no-print-directory -C "build/$1" -j"$(nproc)" check VERBOSE=1
}

# usage: test_sanitized asan | tsan [PYTEST-ARGUMENT...]
test_sanitized() {
    check_sanitized "$1"
    shift
    # The seeded tests run a share of what the plain build does.
    export MILLRACE_KILLS=15 MILLRACE_ORACLE_SEEDS=8 MILLRACE_PATTERN_SEEDS=2
    "${fixed_addresses[@]}" /usr/bin/python3 -m pytest -q -n 4 --durations 10 tests/e2e "$@"
}
