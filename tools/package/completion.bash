# Completion of peak-bpf for bash. Commands, options and choices come from the program's --help.
# shellcheck shell=bash

# _peak_bpf_offer COMPGEN_OPTION...
_peak_bpf_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$cur")
}

# _peak_bpf_offer_in_list WORDS: for the last item of a list with commas.
_peak_bpf_offer_in_list() {
    local earlier=${cur%"${cur##*,}"}
    cur=${cur##*,} _peak_bpf_offer -P "$earlier" -W "$1"
}

# _peak_bpf_value OPTION: fails unless the option takes a value.
_peak_bpf_value() {
    local line pattern='^  (-.,|   ) (--[a-z-]+) ([^ ]+) +(.*)' text
    local choices='^[a-z-]+(, [a-z-]+)* or [a-z-]+$'
    while IFS= read -r line; do
        [[ $line =~ $pattern && ($1, == "${BASH_REMATCH[1]}" || $1 == "${BASH_REMATCH[2]}") ]] ||
            continue
        text=${BASH_REMATCH[4]%%:*}
        case ${BASH_REMATCH[2]}=${BASH_REMATCH[3]} in
        *=FILE) _filedir ;;
        *=DIR) _filedir -d ;;
        *=PID*) _peak_bpf_offer_in_list "$(cd /proc && echo [0-9]*)" ;;
        *=USER | *-user=*) _peak_bpf_offer_in_list "$(compgen -u)" ;;
        --group=*)
            text=$(sed -n 's/.*the groups \(.*\)):$/\1/p' <<<"$help")
            _peak_bpf_offer_in_list "$(grep -oE '[A-Z][A-Za-z]+' <<<"$text ${line%\[*}")"
            ;;
        *)
            text=${text// (*([^)]))/}
            [[ ! $text =~ $choices ]] || _peak_bpf_offer -W "${text//@(,| or)/}"
            ;;
        esac
        return 0
    done <<<"$help"
    return 1
}

_peak_bpf() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split help commands command='' program i
    _init_completion -s || return
    program=${words[0]/#\~\//$HOME/}
    help=$("$program" --help 2>/dev/null)
    commands=$(sed -n 's/^  peak-bpf \([a-z]*\) .*  .*/\1/p' <<<"$help")
    if ((cword > 1)) && grep -qxFe "${words[1]}" <<<"$commands"; then
        command=${words[1]}
        help=$("$program" "$command" --help 2>/dev/null)
    fi
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    if _peak_bpf_value "$prev" || $split; then
        return
    elif [[ $cur == -* || ($cword -gt 1 && -z $command) ]]; then
        _peak_bpf_offer -W "--help $(sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p' <<<"$help")"
    elif ((cword == 1)); then
        _peak_bpf_offer -W "$commands"
    elif grep -qE '^Usage:.*(PROFILE|LIBRARY|PROGRAM)' <<<"$help"; then
        _filedir
    fi
}

complete -F _peak_bpf peak-bpf
