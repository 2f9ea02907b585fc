# Figures on their way into tables. A figure is a number, or a word that says why there is none.
# shellcheck shell=bash

declare -A FIGURES

# set_figure NAME VALUE
set_figure() {
    FIGURES[$1]=${2:-failed}
}

# load_figures PREFIX FILE: each line "name value" becomes the figure PREFIX.name.
load_figures() {
    local name value
    while read -r name value; do
        [[ ! $name =~ ^[a-z_]+$ ]] || set_figure "$1.$name" "$value"
    done <"$2"
}

# forget_figures PREFIX [WORD]: until they are loaded again, its figures are WORD.
forget_figures() {
    local name
    for name in "${!FIGURES[@]}"; do
        [[ $name != "$1".* ]] || unset "FIGURES[$name]"
    done
    FIGURES[$1]=${2:-failed}
}

# calculate EXPRESSION: an awk expression, in which {NAME} is a figure.
calculate() {
    local expression=$1 name value
    while [[ $expression =~ \{([a-z_.]+)\} ]]; do
        name=${BASH_REMATCH[1]}
        value=${FIGURES[$name]-${FIGURES[${name%%.*}]-failed}}
        [[ $value =~ ^-?[0-9] ]] || { echo "$value" && return; }
        expression=${expression//"{$name}"/($value)}
    done
    awk "BEGIN {printf \"%.16g\n\", $expression}" 2>/dev/null || echo undefined
}

# record TABLE ROW COLUMN FORMAT EXPRESSION
record() {
    printf '%s\t%s\t%s\t%s\t%s\n' "$1" "$2" "$3" "$4" "$(calculate "$5")" >>records
}

# print_table TABLE TITLE CORNER: with the text on standard input below it.
print_table() {
    printf '\n### %s\n\n' "$2"
    awk -v table="$1" -v corner="$3" -f "$HERE/table.awk" records
    echo
    cat
}

# load_timeline PREFIX FROM TO: what `observe` saw between two moments, and the most memory.
load_timeline() {
    forget_figures "$1"
    [[ $2 =~ ^[0-9] && $3 =~ ^[0-9] ]] || return 0
    awk -v from="$2" -v to="$3" '
        function at(moment, field,    i, part) {
            for (i = 2; i < NR && seen[i, 1] < moment; i++) continue
            part = (moment - seen[i - 1, 1]) / (seen[i, 1] - seen[i - 1, 1])
            part = part < 0 ? 0 : part > 1 ? 1 : part
            return seen[i - 1, field] + part * (seen[i, field] - seen[i - 1, field])
        }
        {
            for (f = 1; f <= NF; f++) seen[NR, f] = $f
            if ($5 > maps) maps = $5
            if ($6 > resident) resident = $6
        }
        END {
            if (NR < 2) exit
            printf "traps %f\nticks %f\n", at(to, 2) - at(from, 2), at(to, 3) - at(from, 3)
            printf "cpu_s %f\nwall_s %f\n", at(to, 4) - at(from, 4), to - from
            printf "map_bytes %.0f\nresident_bytes %.0f\n", maps, resident
        }' timeline >figures
    load_figures "$1" figures
}
