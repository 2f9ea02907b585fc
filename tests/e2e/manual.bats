#!/usr/bin/env bats
# The parser, --help, the manual pages and the shells' completion name the same options.
# shellcheck disable=SC2016

load common
load core

setup_file() {
    export INSTALLED=$BATS_FILE_TMPDIR/prefix
    export PATH=$INSTALLED/bin:$PATH MANPATH=$INSTALLED/share/man
    export BASH_COMPLETION_COMPAT_DIR=/none BASH_COMPLETION_USER_FILE=/dev/null
    make -s -C "$ROOT" BUILD="$BUILD" --old-file "$PEAK" install PREFIX="$INSTALLED" DESTDIR=
}

teardown() {
    [ ! -S tmux.socket ] || terminal kill-server || true
}

# The first line is empty, for profiling itself.
commands() {
    echo
    peak-bpf --help | sed -n 's/^  peak-bpf \([a-z][a-z]*\) .*  .*/\1/p'
}

# accepted COMMAND: the long options that its parser knows, with =VALUE if they take one.
accepted() (
    # Bats' tracing would take most of the time.
    trap - DEBUG
    while read -r name; do
        # An abbreviation would be taken too, so --all stands for --all-processes where that is alone.
        [[ $name != all || $1 != top ]] || continue
        case $(peak-bpf ${1:+"$1"} --help "--$name" 2>&1 >/dev/null) in
        *'unknown option'*) ;;
        *'needs a value'*) echo "--$name=VALUE" ;;
        *) echo "--$name" ;;
        esac
    done < <(grep -ohP '^    \{"\K[a-z-]+(?=", )' "$ROOT/src/cli/known_options.c" | sort -u) | sort
)

# From a text's headings of options: "-p --pid PID,...", one a line.
headings() {
    sed -nE 's/^ {2,7}((-[a-z]), )?(--[a-z-]+)( [A-Za-z][^ ]*)?(  .*)?$/\2 \3\4/p' | sort
}

in_help() {
    { peak-bpf ${1:+"$1"} --help && echo '  -h, --help'; } | headings | uniq
}

page() {
    MANWIDTH=200 LC_ALL=C man "peak-bpf${1:+-$1}"
}

# offered WORD...: what bash offers for the last.
offered() {
    bash -c 'source /usr/share/bash-completion/bash_completion
        source "$INSTALLED/share/bash-completion/completions/peak-bpf"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
        _peak_bpf && printf "%s\n" "${COMPREPLY[@]}"' - peak-bpf "$@" | sort -u
}

terminal() {
    tmux -S tmux.socket -f /dev/null "$@" 3>&-
}

line_is() {
    terminal capture-pane -p | grep -qxF -e "ready: $1" -e "ready:$1"
}

# completes TYPED RESULT: in the terminal, after a tab.
completes() {
    terminal send-keys C-u C-l "$1" Tab
    eventually line_is "$2" || { terminal capture-pane -p | grep . && false; }
}

# try_shell COMMAND
try_shell() {
    mkdir folder
    touch job.peak four.txt
    terminal new-session -d -x 100 -y 24 "$1"
    eventually line_is ''
    completes 'peak-bpf mon' 'peak-bpf monitor'
    completes 'peak-bpf monitor --job' 'peak-bpf monitor --job-dir'"${EQUALS-}"
    completes 'peak-bpf monitor --job-dir fo' 'peak-bpf monitor --job-dir folder/'
    completes 'peak-bpf monitor --serve-as nobo' 'peak-bpf monitor --serve-as nobody'
    completes 'peak-bpf report --format ip' 'peak-bpf report --format ipm-xml'
    completes 'peak-bpf report --format=ht' 'peak-bpf report --format=html'
    completes 'peak-bpf diff job' 'peak-bpf diff job.peak'
    completes 'peak-bpf top --by r' 'peak-bpf top --by routine'
    completes 'peak-bpf --exa' 'peak-bpf --exact'
    completes 'peak-bpf -f fou' 'peak-bpf -f four.txt'
    completes 'peak-bpf -g MPI,Sc' 'peak-bpf -g MPI,ScaLAPACK'"${COMMA-}"
    completes 'peak-bpf --hook=on -- sha256s' 'peak-bpf --hook=on -- sha256sum'
    completes 'peak-bpf -- cat fou' 'peak-bpf -- cat four.txt'
}

@test "each command's --help and manual page have just the options that it accepts" {
    local command
    [ "$(commands | wc -l)" = "$(find "$MANPATH" -name '*.1' | wc -l)" ]
    while read -r command; do
        echo "command: $command"
        in_help "$command" >help
        diff <(accepted "$command") <(sed -E 's/^(-.)? //; s/ .*/=VALUE/' help | sort)
        diff help <(page "$command" | sed -n '/^OPTIONS/,/^[A-Z]/p' | headings)
    done < <(commands)
}

@test "each manual page has the usual sections, formats cleanly, and names files that are there" {
    local command section path
    while read -r command; do
        page "$command" >text
        for section in NAME SYNOPSIS DESCRIPTION OPTIONS 'EXIT STATUS' FILES EXAMPLES 'SEE ALSO'; do
            grep -qx "$section" text
        done
        lacks '@[A-Z]+(DIR|FIX|ION|ATE)@' text
        same '' "$(MANWIDTH=200 man --warnings=w "peak-bpf${command:+-$command}" 2>&1 >/dev/null)"
        grep -oE "$INSTALLED/[^ ]*" text >paths || true
        while read -r path; do
            ls -d "$path"
        done <paths
    done < <(commands)
}

@test "bash offers every command and option, and the choices that the parser and the manual have" {
    local command option choice choices known count=0
    same "$(commands | grep . | sort)" "$(offered '')"
    while read -r command; do
        same "$(in_help "$command" | grep -oE -e '--[a-z-]+' | sort)" "$(offered ${command:+"$command"} --)"
        page "$command" >text
        for option in $(in_help "$command" | awk '$NF ~ /^(HOW|WHEN|FORMAT|VIEW|COLUMN)$/ {print $(NF - 1)}'); do
            choices=$(offered ${command:+"$command"} "$option" '')
            known=$(peak-bpf ${command:+"$command"} "$option" wrong --help 2>&1 >/dev/null |
                sed -n 's/.* is not one of //p' | tr -s ', ' '\n' | sort)
            # These two refuse some of the parser's formats later.
            [[ -z $known || $command == @(diff|advise) ]] || same "$known" "$choices"
            for choice in $choices; do
                grep -qwe "$choice" text
                count=$((count + 1))
            done
        done
    done < <(commands)
    ((count > 50))
    same 'BLAS FFTW LAPACK MPI PBLAS ScaLAPACK' "$(offered -g '' | xargs)"
}

@test "completion works in bash, which finds it by itself" {
    printf '%s\n' 'PS1="ready: " HISTFILE=' 'source /usr/share/bash-completion/bash_completion' >bashrc
    try_shell "XDG_DATA_DIRS='$INSTALLED/share' XDG_DATA_HOME=/none INPUTRC=/dev/null bash --rcfile bashrc"
}

@test "completion works in zsh" {
    printf '%s\n' 'PS1="ready: "' 'fpath=($INSTALLED/share/zsh/site-functions $fpath)' 'bindkey -e' \
        'autoload compinit && compinit -D -u' >.zshrc
    EQUALS='=' COMMA=, try_shell 'ZDOTDIR=$PWD zsh -d'
}
