# shellcheck shell=bash
# What the stages share. They run from the top of the tree.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/build/tools/bin:$PATH

# Tracked and new files that match the patterns.
files() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

# Files whose first line matches the pattern.
scripts() {
    git grep --untracked -n -E "^#!.*$1" | awk -F: '$2 == 1 { print $1 }'
}

# usage: test_sanitized NAME SANITIZERS [PYTEST-ARGUMENT...]
# Builds in build/NAME with clang, and runs the Check suites and the end-to-end tests there.
test_sanitized() {
    local folder=build/$1 sanitizers=$2
    shift 2
    # Older sanitizer runtimes crash under the wide address randomisation of newer kernels.
    local fixed_addresses=(setarch --addr-no-randomize)
    mkdir -p "$folder"
    if [[ ! -f $folder/Makefile ]]; then
        (cd "$folder" && "${fixed_addresses[@]}" ../../configure --quiet --enable-werror CC=clang \
            CFLAGS="-O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=$sanitizers -fno-sanitize-recover=all")
    fi
    export CK_TIMEOUT_MULTIPLIER=20 MILLRACE=$folder/millrace MILLRACE_SANITIZERS=$sanitizers
    "${fixed_addresses[@]}" make --no-print-directory -C "$folder" -j"$(nproc)" check VERBOSE=1
    "${fixed_addresses[@]}" /usr/bin/python3 -m pytest -q -n 4 --durations 5 tests/e2e "$@"
}
