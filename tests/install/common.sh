# shellcheck shell=bash
# What the install tests share: strict mode, assertions and a scratch folder.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# prints PATTERN COMMAND...   The command succeeds, and a line of its output matches.
prints() {
    local pattern=$1 output
    shift
    output=$("$@" 2>&1) || fail "$* failed:"$'\n'"$output"
    grep -qE -- "$pattern" <<<"$output" || fail "$* printed no '$pattern':"$'\n'"$output"
}

# quietly COMMAND...   Shows the end of its output only if it fails.
quietly() {
    "$@" >"$scratch/log" 2>&1 || fail "$* failed:"$'\n'"$(tail -n 60 "$scratch/log")"
}
