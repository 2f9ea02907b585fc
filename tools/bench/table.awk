# Prints one table of the records as Markdown. A record is: table, row, column, format, value.
# A value that is not a number, such as "failed", is shown as it is.
BEGIN { FS = "\t" }

$1 == table {
    if (!($2 in row_seen)) { row_seen[$2]; rows[++row_count] = $2 }
    if (!($3 in column_seen)) { column_seen[$3]; columns[++column_count] = $3 }
    if ($5 ~ /^-?[0-9.]+(e[-+]?[0-9]+)?$/) insert($2 SUBSEP $3, $5 + 0)
    else { word[$2, $3] = $5; words[$2, $3]++ }
    format[$2, $3] = $4
}

function insert(key, value,    i) {
    for (i = ++count[key]; i > 1 && values[key, i - 1] > value; i--)
        values[key, i] = values[key, i - 1]
    values[key, i] = value
}

function cell(key,    n, f, text) {
    n = count[key]
    f = format[key]
    if (!n) return key in word ? word[key] : ""
    text = sprintf(f, (values[key, int((n + 1) / 2)] + values[key, int(n / 2) + 1]) / 2)
    if (sprintf(f, values[key, 1]) != sprintf(f, values[key, n]))
        text = text sprintf(" (" f " to " f ")", values[key, 1], values[key, n])
    return key in word ? text ", " words[key] " " word[key] : text
}

END {
    printf "| %s |", corner
    for (c = 1; c <= column_count; c++) printf " %s |", columns[c]
    printf "\n|---|"
    for (c = 1; c <= column_count; c++) printf "---|"
    for (r = 1; r <= row_count; r++) {
        printf "\n| %s |", rows[r]
        for (c = 1; c <= column_count; c++) printf " %s |", cell(rows[r] SUBSEP columns[c])
    }
    print ""
}
