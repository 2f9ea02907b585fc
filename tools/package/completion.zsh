#compdef peak-bpf
# Completion of peak-bpf for zsh. Commands, options and choices come from the program's --help.

setopt local_options extended_glob
local program=${words[1]/#\~\//$HOME/} line letter name value text action operands
local -a help modes specs match mbegin mend

help=(${(f)"$($program --help 2>/dev/null)"})
for line in $help; do
    [[ $line == (#b)'  peak-bpf '([a-z]##)' '*'  '(*) ]] && modes+=("$match[1]:$match[2]")
done

if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
    _describe command modes
    return
elif ((${words[(i)--]} < CURRENT)); then
    ((CURRENT -= ${words[(i)--]}))
    shift ${words[(i)--]} words
    _normal
    return
elif ((${modes[(I)${(b)words[2]}:*]})); then
    help=(${(f)"$($program $words[2] --help 2>/dev/null)"})
    ((${help[(I)Usage:*(PROFILE|LIBRARY|PROGRAM)*]})) && operands='*:file:_files'
    specs=('--help[print the options]')
    shift words
    ((CURRENT--))
fi

for line in $help; do
    [[ $line == (#b)'  '(-?,|'   ')' '(--[a-z-]##)' '([^ ]#)' '##(*) ]] || continue
    letter=${match[1]%%[, ]*} name=$match[2] value=$match[3] text=${match[4]%% #\[*}
    case $name=$value in
    *=FILE) action=_files ;;
    *=DIR) action='_files -/' ;;
    *=PID*) action='_sequence _pids' ;;
    *=USER) action=_users ;;
    *-user=*) action='_sequence _users' ;;
    --group=*)
        action="${${help[(r)Targets*]#*groups }%\):} $text"
        action="_sequence compadd - ${(M)${=action//,/}:#[A-Z]*}"
        ;;
    *)
        action=${${text%%:*}// \([^)]#\)/}
        [[ $action == [a-z-]##(, [a-z-]##)#' or '[a-z-]## ]] && action="(${action//(,| or)/})" || action=' '
        ;;
    esac
    text="[${text//:/\\:}]${value:+:${value//:/\\:}:$action}"
    specs+=("*$name${value:+=}$text" ${letter:+"*$letter${value:++}$text"})
done
_arguments -s $specs $operands
