#!/usr/bin/env bats
# peak-bpf top: in tmux, under a shell with job control, and as plain text.

load common
load core
load node

teardown() {
    [ ! -S tmux.socket ] || term kill-server || true
    stop_started
    remove_cgroup
}

term() {
    LC_ALL=C.UTF-8 tmux -S tmux.socket -f /dev/null "$@" 3>&-
}

# open_top OPTION...: types the command into a new terminal of 80 by 24. Sets TOP to its pid.
open_top() {
    term new-session -d -x 80 -y 24 "PS1='ready> ' HISTFILE= exec sh -i"
    eventually shows '^ready>'
    printf 'echo $$ >top.pid; exec %s\n' "$(printf '%q ' "$PEAK" top --interval 0.1 "$@")" >run-top
    term send-keys 'stty -g >modes.before; bash run-top' Enter
    eventually shows '^q quit'
    TOP=$(<top.pid)
}

shows() {
    term capture-pane -p >screen
    grep -qE "$1" screen
}

# sees PATTERN [KEY...]: after those keys, the screen comes to show that.
sees() {
    (($# == 1)) || term send-keys "${@:2}"
    eventually shows "$1" || { cat screen; return 1; }
}

has_normal_screen() {
    [ "$(term display-message -p '#{alternate_on}#{cursor_flag}')" = 01 ]
}

is_at_prompt() {
    shows . && [[ $(grep . screen | tail -n 1) == *'ready>' ]]
}

lists_routines() {
    shows . && [ "$(grep -oE '^d[a-z]+_' screen | xargs)" = "$*" ]
}

# The shell is dash, which does not mend the terminal's modes as bash would.
is_restored() {
    eventually has_normal_screen
    eventually is_at_prompt
    rm -f modes.after
    term send-keys 'echo "status $?"; stty -g >modes.after' Enter
    eventually test -s modes.after
    same "$(<modes.before)" "$(<modes.after)"
}

# start_plain OPTION...: returns once the first table is in `tables`. Sets TOP.
start_plain() {
    start "$PEAK" top --interval 0.1 "$@" >tables 2>messages
    TOP=$STARTED
    eventually grep -q '^Shed' tables
}

last_table() {
    awk -v RS= 'END {print}' tables | tee /dev/stderr
}

# job_in_cgroup ID STEP...: a puppet in that Slurm job, which waits for `go`. Sets STARTED.
job_in_cgroup() {
    rm -f ready
    start_in_cgroup "$(slurm_job "$1")" "$PUPPET" write=ready await=go "${@:2}" await=leave
    eventually test -e ready
}

@test "drills from a node's jobs down to routines with the program's own counts, and sorts" {
    reference_blas
    make_cgroup
    job_in_cgroup 41 ddot=700
    job_in_cgroup 52 dgemm=300 dscal=20
    local second=$STARTED
    job_in_cgroup 52 ddot=5
    open_top --exact --cgroup "$CGROUP" --sort calls
    sees '^52 +root +2 +0 '
    touch go
    sees '^41 +root +1 +0 .* 700$'
    sees '^52 +root +2 +0 .* 325$'
    sees '^Processes of job 52, by calls' Down Enter
    sees "^ *$second +puppet +root +52 .* 320$"
    sees "^Routines of pid $second \(puppet\) of job 52" Enter
    sees '^dgemm_ +libblas.so.3 .* 300$'
    sees '^dscal_ +libblas.so.3 .* 20$'
    lacks ddot_ screen
    sees '^Processes of job 52' Escape
    sees '^Jobs, by calls' Left
    sees '^ddot_ .* 705$' r
    eventually lists_routines ddot_ dgemm_ dscal_
    sees '^Routines, by name, reversed' s i
    eventually lists_routines dscal_ dgemm_ ddot_
    touch leave
    sees '^52 +root +0 +2 .* 325$' j
    term send-keys q
    is_restored
    sees 'status 0'
}

@test "has help, follows the window's size, shows names as text, and ends on Ctrl-C with a table" {
    reference_blas
    cp "$PUPPET" $'\e[2J計算%s'
    PUPPET=./$'\e[2J計算%s' puppet ddot=1234 await=leave
    open_top --exact -p "$JOB" --by process
    touch go
    sees "$JOB +.x1b\[2J計算%s .* 1,234$"
    sees '^Any key goes back' h
    sees '^Processes, by cores' x
    term resize-window -x 44 -y 6
    # How many columns fit depends on the digits of the pid.
    sees '^ *PID +Command +Cores(( +Calls/s)? +Time)?$'
    term resize-window -x 1 -y 1
    term resize-window -x 120 -y 30
    sees '^ *PID +Command +User +Cores +GFLOP/s +Calls/s +Time +Calls$'
    term send-keys C-c
    is_restored
    sees 'status 0'
    sees "$JOB .* 1,234$"
}

@test "Ctrl-Z gives back the terminal and the code, fg goes on, and SIGTERM ends it" {
    reference_blas
    puppet ddot=10 await=stopped code=ddot_ ddot=100 write=missed await=resumed ddot=1000 await=leave
    open_top --exact -p "$JOB"
    touch go
    sees '^ddot_ .* 10$'
    term send-keys C-z
    eventually is_stopped "$TOP"
    is_restored
    touch stopped
    eventually test -e missed
    same 'ddot_ intact' "$(<out)"
    sees '^ddot_ .* 0\.00 +(-|0\.00) +0 .* >10$' fg Enter
    touch resumed
    sees '^ddot_ .* >1,010$'
    sees '^Jobs, by' j
    kill -TERM "$TOP"
    is_restored
}

@test "ends with its process, and leaves its warnings on the normal screen" {
    reference_blas
    puppet ddot=3 await=leave
    open_top --exact -p "$JOB" -t ddot_,no_such_routine
    touch go
    sees '^ddot_ .* 3$'
    touch leave
    is_restored
    sees '^peak-bpf: warning: .*no_such_routine'
}

@test "sheds while the terminal is stopped, and SIGTERM ends it even then" {
    reference_blas
    puppet hammer=ddot_ write=shed await=leave
    open_top -p "$JOB" --interval 0.1
    term send-keys C-s p
    eventually grep -qs '^1 ' "/proc/$TOP/task/"*/syscall # it is stuck in write(2)
    touch go
    eventually test -e shed
    kill -TERM "$TOP"
    eventually has_ended "$TOP"
    term send-keys C-q 'stty -g >modes.after' Enter
    eventually test -s modes.after
    same "$(<modes.before)" "$(<modes.after)"
}

@test "without a terminal it prints tables, the last of them with every call" {
    reference_blas
    puppet ddot=1500 fork dgemm=40 end thread ddot=500 end join
    start_plain --exact -p "$JOB"
    touch go
    wait "$TOP"
    last_table >last
    grep -qE '^ddot_ +libblas.so.3 .* 2,000$' last
    grep -qE '^dgemm_ +libblas.so.3 .* 40$' last
    lacks $'\e' tables
}

@test "names what is shed, and marks its count as a lower bound" {
    reference_blas
    puppet hammer=ddot_ await=leave
    start_plain -p "$JOB"
    touch go
    eventually grep -q '^Shed  ddot_' tables
    kill -TERM "$TOP"
    wait "$TOP"
    last_table | grep -qE '^ddot_ .* >[0-9,]+$'
}

@test "a terminal that cannot move its cursor gets plain tables" {
    reference_blas
    puppet
    for name in dumb no-such-terminal; do
        TERM=$name script -qec "'$PEAK' top -p $JOB -d 0.1" /dev/null </dev/null >tables
        grep -q '^Shed  nothing' tables
        lacks $'\e' tables
    done
}

@test "ends after -d, on a closed pipe, and with an error on a full disk" {
    reference_blas
    puppet
    "$PEAK" top -p "$JOB" -d 0.1 --interval 3600 >tables
    same 1 "$(grep -c '^Top ' tables)"
    set -o pipefail
    "$PEAK" top -p "$JOB" --interval 3600 2>messages | true
    [ ! -s messages ]
    exits 1 "$PEAK" top -p "$JOB" --interval 0.1 >/dev/full 2>messages
    grep -q '^peak-bpf: cannot write to standard output: No space' messages
}

@test "refuses a view, an order or a process that does not exist" {
    refused 2 "--by: 'user' is not one of job, process, routine" "$PEAK" top -p $$ --by user
    refused 2 "--sort: 'size' is not one of cores, " "$PEAK" top -p $$ --sort size
    refused 1 'no such process' "$PEAK" top -p 4194304
}
