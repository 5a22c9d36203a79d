# shellcheck shell=bash
# Shared by the scripts beside it, which source it from the repository's root.

export VSPEC_TOOLS=${VSPEC_TOOLS:-$PWD/.tools}

# Debian's modules belong to Debian's interpreter, whatever is first on the PATH.
python=${PYTHON:-python3}
if [ -z "${PYTHON:-}" ] && [ -f /etc/debian_version ]; then python=/usr/bin/python3; fi

cores=$(getconf _NPROCESSORS_ONLN)

# skip WHAT: says that a check is left out. CI leaves nothing out.
skip() {
    if [ -n "${CI:-}" ]; then
        echo "error: $1 cannot run" >&2
        exit 1
    fi
    echo "skipped: $1" >&2
}

# build FOLDER [CMAKE OPTION...]
build() {
    cmake -B "$@" >/dev/null
    cmake --build "$1" --parallel "$cores" -- --no-print-directory --silent | { grep -v '^\[' || true; }
}

# run_tests FOLDER [PYTEST OPTION...]: the unit tests, and then all others, on that build.
run_tests() {
    (cd "$1" && ctest --output-on-failure --parallel "$cores" --no-tests=error)
    VSPEC_BIN=$PWD/$1/vspec "$python" -m pytest -q -rs -n "$cores" "${@:2}"
}
