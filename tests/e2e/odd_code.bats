#!/usr/bin/env bats
# Functions whose code is hard to probe. The step call=NAME calls one 25 times.

load common
load hazards

@test "a function that starts with a lock prefix is counted, and so are its neighbours" {
    unharmed --exact -t lock_first,loop_inside -- "$HAZARDS/odd" call=lock_first call=loop_inside
    counted lock_first 25
    counted loop_inside 25
}

@test "a function that is one notrack jump is named as not probed, and costs no other its probe" {
    unharmed --exact -t notrack_first,loop_inside -- "$HAZARDS/odd" notrack call=loop_inside
    counted loop_inside 25
    says 'notrack_first .*not probed'
}

@test "a loop whose head is the entry counts once a call" {
    unharmed --exact -t loop_head -- "$HAZARDS/odd" call=loop_head
    counted loop_head 25
}

@test "with no return probes, such a loop is not counted as several calls either" {
    unharmed --exact --returns none -t loop_head,loop_inside -- "$HAZARDS/odd" call=loop_head call=loop_inside
    counted loop_inside 25
    says 'loop_head .*(not probed|loop)' || counted_or_marked loop_head 25
}

@test "no probe lands in an operand, in data or in the middle of an instruction" {
    unharmed --exact -t false_returns,skips_prefix -- "$HAZARDS/odd" call=false_returns call=skips_prefix
    counted false_returns 25
    counted skips_prefix 25
}

@test "an IFUNC's calls are counted, not its resolver's" {
    unharmed --exact -t chosen -- "$HAZARDS/odd" call=chosen
    counted chosen 25
}

@test "recursion 200 deep is counted in full and timed once" {
    unharmed --exact -t descend -- "$HAZARDS/odd" descend=200 descend=200
    counted descend 400
    timed descend descend.seconds
}

@test "the same with uretprobes, of which the kernel keeps 64" {
    needs_sessions
    unharmed --exact --returns uretprobe -t descend -- "$HAZARDS/odd" descend=200 descend=200
    counted descend 400
    timed descend descend.seconds
}
