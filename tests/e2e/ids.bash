# Whose ids the program has.
# shellcheck shell=bash disable=SC2016

# ends_as_user ARGUMENT...: under sudo. It is never reaped, so its last ids can be read.
ends_as_user() {
    rm -f pid
    start env SUDO_UID=65534 SUDO_GID=65534 sh -c \
        '(until grep -qx sleep /proc/$$/comm; do sleep 0.02; done; exec "$@" >said 2>&1) &
        echo $! >pid; exec sleep 600' sh "$PEAK" "$@"
    eventually test -s pid
    eventually has_state "$(<pid)" Z
    cat said
    [ "$(grep -cE '^[UG]id:(.65534){4}$' "/proc/$(<pid)/status")" = 2 ]
}
