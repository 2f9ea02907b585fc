#!/usr/bin/env bats
# The links and options that the README and docs/ name.
# shellcheck disable=SC2016

load common
load core

COMMANDS='top|monitor|report|diff|advise|scale|list|doctor'

setup() {
    cd "$ROOT" || return
}

prose() {
    awk '/^```/ {fenced = !fenced; next} !fenced && !/^    /' "$1"
}

# anchors PAGE: as GitHub makes them of headings.
anchors() {
    prose "$1" | sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}'
}

# broken_links PAGE...
broken_links() {
    local page link file
    for page; do
        while read -r link; do
            file=$(dirname "$page")/${link%%#*}
            [[ $link != '#'* ]] || file=$page
            [[ -e $file && ($link != *'#'* || $'\n'$(anchors "$file")$'\n' == *$'\n'${link#*#}$'\n'*) ]] ||
                echo "$page: $link"
        done < <(prose "$page" | grep -oP '\]\(\K(?!https?:)[^)]+')
    done
}

# takes OPTION [COMMAND]
takes() {
    [[ $("$PEAK" "${@:2}" --help "$1" 1 2>&1) != *'unknown option'* ]]
}

# unknown_options PAGE...: those in a command line of peak-bpf that its command does not take, and
# those that begin a span of code and that no command or script takes.
unknown_options() {
    local line command option
    while read -r line; do
        command=$(grep -oP "^($COMMANDS)\b" <<<"$line") || true
        while read -r option; do
            takes "$option" ${command:+"$command"} || echo "${command:-peak-bpf} $option"
        done < <(grep -oP '(^| )\K--?[a-z][a-z-]*' <<<"$line")
    done < <(grep -ohP '(^|[ `/])peak-bpf \K('"$COMMANDS"'|-)[^`|;#$>]*' "$@" | sed 's/\(^\| \)-- .*//' | sort -u)

    while read -r option; do
        for command in '' ${COMMANDS//|/ }; do
            ! takes "$option" ${command:+"$command"} || continue 2
        done
        grep -qswe "$option" tools/* tests/run || echo "$option"
    done < <(grep -ohP '(^|[ (])`\K--[a-z][a-z-]*' "$@" | sort -u)
}

@test "every link leads to a file, and to a heading in it" {
    same "" "$(broken_links README.md docs/*.md)"

    cd "$BATS_TEST_TMPDIR"
    printf '%s\n' '## The `top` view' '[a](#the-top-view) [b](page.md#the-top) [c](none.md)' >page.md
    same $'page.md: page.md#the-top\npage.md: none.md' "$(broken_links page.md)"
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
