#!/usr/bin/env bats
# The links and options that the README and docs/ name.
# shellcheck disable=SC2016

load common
load core

COMMANDS='top|monitor|report|diff|advise|scale|list|doctor'

setup() {
    cd "$ROOT" || return
}

# destinations PAGE...: each heading, as PAGE#ANCHOR in GitHub's spelling.
destinations() {
    awk '/^```/ {fenced = !fenced} !fenced && sub(/^#+ /, "") {
        gsub(/[^A-Za-z0-9 _-]/, ""); gsub(/ /, "-"); print FILENAME "#" tolower($0)}' "$@"
}

# links PAGE...: where each local link leads, from the working directory.
links() {
    grep -HoP '\]\(\K(?!https?:)[^)]+' "$@" | sed -E 's|:#|#|; s|[^/]*:||' |
        xargs realpath -m --relative-to=. | sort -u
}

broken_links() {
    local link
    while read -r link; do
        [ -e "$link" ] || echo "$link"
    done < <(links "$@" | grep -vxFf <(destinations "$@"))
}

# takes COMMAND OPTION: the command is - for profiling.
takes() {
    # shellcheck disable=SC2086
    [[ $("$PEAK" ${1#-} --help "$2" 1 2>&1) != *'unknown option'* ]]
}

# uses PAGE...: the command and the option, for each option in a command line of peak-bpf.
uses() {
    grep -ohP '(^|[ `/])peak-bpf \K('"$COMMANDS"'|-)[^`|;#$>]*' "$@" |
        awk '{for (i = 1; i <= NF && $i != "--"; i++) if ($i ~ /^-/) print ($1 ~ /^-/ ? "-" : $1), $i}' |
        sort -u
}

# unknown_options PAGE...: those that their command does not take, and those that begin a span of
# code and that no command or script takes.
unknown_options() {
    local command option
    while read -r command option; do
        takes "$command" "$option" || echo "$command $option"
    done < <(uses "$@")

    while read -r option; do
        for command in - ${COMMANDS//|/ }; do
            ! takes "$command" "$option" || continue 2
        done
        grep -qswe "$option" tools/* tests/run || echo "$option"
    done < <(grep -ohP '(^|[ (])`\K--[a-z][a-z-]*' "$@" | sort -u)
}

@test "every link leads to a file, and to a heading in it" {
    same "" "$(broken_links README.md docs/*.md)"

    cd "$BATS_TEST_TMPDIR"
    printf '%s\n' '## The `top` view' '[a](#the-top-view) [b](page.md#the-top) [c](none.md)' >page.md
    same $'none.md\npage.md#the-top' "$(broken_links page.md)"
}

@test "the README lists every page" {
    for page in docs/*.md; do
        grep -qF "]($page)" README.md || same "a link to $page" ""
    done
}

@test "every option exists" {
    same "" "$(unknown_options README.md docs/*.md)"

    printf '%s\n' '`--all` `--never`' '    peak-bpf diff --all --exact' '    peak-bpf -a -- ls --color' \
        >"$BATS_TEST_TMPDIR/page.md"
    same $'diff --exact\n--never' "$(unknown_options "$BATS_TEST_TMPDIR/page.md")"
}
