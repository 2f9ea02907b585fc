# Asks for the advice on profile.peak, and checks it.
# shellcheck shell=bash disable=SC2016

# advise OPTION...: leaves it in advice.json. No rule may be broken.
advise() {
    "$PEAK" advise --format json "$@" profile.peak >advice.json
    jq . advice.json
    jq -e '.failures == []' advice.json >/dev/null
}

# finds RULE FILTER: the rule has one finding, and the filter is true of it. In the filter, $own is the
# array of the JSON values that the program printed.
finds() {
    jq -e --arg rule "$1" --slurpfile own out \
        ".findings | map(select(.rule == \$rule)) | length == 1 and (.[0] | $2)" advice.json >/dev/null || {
        echo "not true of the finding of $1: $2; the program printed $(cat out)" >&2
        return 1
    }
}

# silent RULE
silent() {
    jq -e --arg rule "$1" 'all(.findings[]; .rule != $rule)' advice.json >/dev/null
}
