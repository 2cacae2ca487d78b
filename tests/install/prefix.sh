#!/usr/bin/env bash
# Usage: prefix.sh BUILD   Installs to an awkward prefix, uses that, and uninstalls.
source "$(dirname "$0")/common.sh"
build=$1
prefix="$scratch/my tools"
export LIBDIR=$prefix/lib64

# All is built already, and other tests are using it.
run_make() {
    quietly make --assume-old=all BUILD="$build" "$@"
}

files_under() {
    (cd "$1" && find . ! -type d | sort)
}

bash_offers() {
    # shellcheck source=/dev/null
    source "$prefix/share/bash-completion/completions/gpucounter"
    COMP_WORDS=(gpucounter "$@") COMP_CWORD=$#
    _gpucounter gpucounter "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    printf '%s\n' "${COMPREPLY[@]}"
}

# Each option that --help shows is in the man page and in both completions.
check_descriptions() {
    local command=$1 page option
    page=$(MANWIDTH=200 man --warnings -l "$prefix/share/man/man1/gpucounter-$command.1" 2>"$scratch/warnings")
    [[ ! -s $scratch/warnings ]] || fail "gpucounter-$command.1: $(<"$scratch/warnings")"
    prints "^$command$" bash_offers ''
    for option in $("$prefix/bin/gpucounter" "$command" --help | grep -oE '^  -[^ ]+' | tr , ' '); do
        [[ $page == *"$option"* ]] || fail "gpucounter-$command.1 lacks $option"
        prints "^$option$" bash_offers "$command" -
        prints "'\*?$option\[" cat "$prefix/share/zsh/site-functions/_gpucounter"
    done
}

# A staged install that is moved into place must work as a direct one does.
mkdir -p "$scratch/stage$prefix/bin"
echo mine >"$scratch/stage$prefix/bin/other"
run_make install DESTDIR="$scratch/stage" PREFIX="$prefix" LIBDIR="$LIBDIR"
[[ ! -e $prefix ]] || fail "install wrote outside DESTDIR"
! grep -rlF "$scratch/stage" "$scratch/stage" || fail "those files name DESTDIR"
mv "$scratch/stage$prefix" "$prefix"
run_make install PREFIX="$prefix" LIBDIR="$LIBDIR" DESTDIR="$scratch/again"
run_make install PREFIX="$prefix" LIBDIR="$LIBDIR" DESTDIR="$scratch/again"
[[ $(files_under "$scratch/again$prefix") == "$(files_under "$prefix" | grep -v other)" ]] ||
    fail "installing twice gives other files"

tests/install/use.sh "$prefix"

quietly cmake -S tests/install -B "$scratch/cmake" -Dgpucounter_DIR="$LIBDIR/cmake/gpucounter"
quietly cmake --build "$scratch/cmake"
prints '^Wavefronts 256$' env GPUCOUNTER_DEVICE=sim:gfx900 "$scratch/cmake/region"

prints '^PACKAGE_VERSION="'"$("$prefix/bin/gpucounter" --version | cut -d' ' -f2)"'"$' \
    cat "$prefix/share/gpucounter/dkms/dkms.conf"
prints 'gpucounter' cat "$prefix/lib/udev/rules.d/70-gpucounter.rules"

commands=$("$prefix/bin/gpucounter" --help | sed -n '/^Commands:/,$s/^  \([a-z]\+\).*/\1/p')
[[ $commands == *analyze* ]] || fail "--help lists no commands"
for command in $commands; do
    check_descriptions "$command"
done
prints '^json$' bash_offers analyze --format j
prints '^gfx1100$' bash_offers analyze --target gfx11
prints '^sleep$' bash_offers record -- slee
quietly zsh -n "$prefix/share/zsh/site-functions/_gpucounter"

run_make uninstall PREFIX="$prefix" LIBDIR="$LIBDIR"
[[ $(files_under "$prefix") == ./bin/other ]] || fail "uninstall left:"$'\n'"$(files_under "$prefix")"
[[ -z $(find "$prefix" -name '*gpucounter*') ]] || fail "uninstall left folders of ours"
echo "install: a prefix is installed, used and uninstalled"
