#!/usr/bin/env bats
# Shedding. The program reads its own code to see that probes come and go, and fails if they do not.
# shellcheck disable=SC2016

load common
load budget

# expect_shed ROUTINE: the report admits that some of its calls are missing, as they are.
expect_shed() {
    check_own "row(\"$1\") | .complete == false and .calls > 0 and .calls < \$own.$1.calls"
}

# expect_exact ROUTINE: its time may lack only what the probes inside it cost. The 10 ms are for
# losing the processor between the program's clock and the probe.
expect_exact() {
    check_own "row(\"$1\") | .complete and .calls == \$own.$1.calls"
    check_own "\$own.$1.long_s as \$s | row(\"$1\").total_s as \$total
        | \$total <= 1.02 * \$s and \$total >= 0.98 * \$s - ${2:-0} - 0.01"
}

@test "a hot routine is detached, while rare long ones keep exact counts and times" {
    use_reference_libraries
    profile -t ddot_,dgemm_,dsyev_ -- "$STEPS" long dgemm_ 2 long dsyev_ 1 hot ddot_ \
        probed dgemm_ probed dsyev_ long dgemm_ 2 long dsyev_ 1
    expect_shed ddot_
    expect_exact dgemm_
    expect_exact dsyev_
}

@test "with the default groups, dsyev_ stays exact while its own hot callees are shed" {
    use_reference_libraries
    profile -- "$STEPS" long dgemm_ 2 hot ddot_ long dsyev_ 2 long dgemm_ 2
    check_own 'row("ddot_").complete == false'
    expect_exact dgemm_
    expect_exact dsyev_ .overhead_s
}

@test "a call in progress in another thread survives the shedding" {
    use_reference_libraries
    for routine in dgemm_ dsyev_; do
        profile -t ddot_,dgemm_,dsyev_ -- "$STEPS" beside "$routine" ddot_ long "$routine" 1
        expect_shed ddot_
        expect_exact "$routine"
    done
}

@test "a call in progress around the hot routine survives the shedding" {
    use_reference_libraries
    for routine in dgemm_ dsyev_; do
        profile -t ddot_,dgemm_,dsyev_ -- "$STEPS" around "$routine" ddot_ long "$routine" 1
        expect_shed ddot_
        expect_exact "$routine" .overhead_s
    done
}

@test "a routine that is seldom hot is shed apart from the others on its link" {
    use_reference_libraries
    profile -t dgeequ_,dsyev_ -- "$STEPS" long dsyev_ 1 hot dgeequ_ probed dsyev_ long dsyev_ 1
    expect_shed dgeequ_
    expect_exact dsyev_
}

@test "a call in progress in another thread survives the shedding of a routine on its link" {
    use_reference_libraries
    profile -t dgeequ_,dsyev_ -- "$STEPS" beside dsyev_ dgeequ_ long dsyev_ 1
    expect_shed dgeequ_
    expect_exact dsyev_
}

@test "a call in progress around a routine on its link survives that routine's shedding" {
    use_reference_libraries
    profile -t dgeequ_,dsyev_ -- "$STEPS" around dsyev_ dgeequ_ long dsyev_ 1
    expect_shed dgeequ_
    expect_exact dsyev_ .overhead_s
}

@test "a routine that is hot and then heavy is timed again" {
    use_reference_libraries
    profile -- "$STEPS" hot dgemm_ heavy dgemm_ long dgemm_ 4 probed dgemm_
    expect_shed dgemm_
    # The longest call is never estimated, so only a timed long call can have set it.
    check_own '($own.dgemm_ | .long_s / .long_calls) as $mean
        | row("dgemm_").max_s | . > $mean / 3 and . < $own.dgemm_.long_s'
}

@test "--overhead changes the rate" {
    use_reference_libraries
    profile -- "$STEPS" paced ddot_ 80000
    expect_shed ddot_
    profile --overhead 90 -- "$STEPS" paced ddot_ 80000 probed ddot_
    check 'row("ddot_") | .complete and .calls == 80000'
    check_own '.overhead_s > 0.05 + 0.01 * $own.wall_s'
}

@test "the reported overhead of a hot loop is within the budget" {
    use_reference_libraries
    profile -- "$STEPS" hot ddot_ spin ddot_ 3000
    expect_shed ddot_
    check_own '.overhead_s > 0.01 and .overhead_s <= 0.05 + 0.01 * $own.wall_s'
}

@test "PEAK_COST sheds the hot routine first" {
    use_reference_libraries
    PEAK_COST=0.2 profile -- "$STEPS" long dgemm_ 1 hot ddot_ probed dgemm_ long dgemm_ 2
    expect_shed ddot_
    expect_exact dgemm_
    check '.overhead_s > 0.1 and .overhead_s <= 0.2'
}

@test "one hot process among 64 is kept within the budget, and all are marked incomplete" {
    use_reference_libraries
    profile -- "$STEPS" children ddot_ 63 hot ddot_ long dgemm_ 2
    check '.processes | length == 64'
    check '[.processes[].routines[] | select(.name == "ddot_") | .complete] == [range(64) | false]'
    check_own '.overhead_s <= 0.05 + 0.01 * $own.wall_s'
    expect_exact dgemm_
}

@test "a hot process outside the scope causes shedding, and ours is marked incomplete" {
    use_reference_libraries
    start "$STEPS" touch ready await armed tiny ddot_ 10 long dgemm_ 1 touch called \
        await shed tiny ddot_ 10 long dgemm_ 1 >out
    eventually test -e ready
    attach -p "$STARTED"
    touch armed
    eventually test -e called
    "$STEPS" hot ddot_ probed dgemm_ touch shed >outsider
    collect
    check_own '[.processes[].pid] == [$own.pid]'
    check 'row("ddot_") | .complete == false and .calls >= 10 and .calls <= 20'
    expect_exact dgemm_
}

@test "--exact warns that it slows a process outside the scope, and keeps counting" {
    use_reference_libraries
    start "$STEPS" touch ready await slowed tiny ddot_ 10 >out
    eventually test -e ready
    attach --exact -p "$STARTED"
    "$STEPS" tiny ddot_ 100000 probed ddot_ >outsider
    eventually grep -q "$(jq .pid outsider).*outside\|outside.*$(jq .pid outsider)" messages
    touch slowed
    collect
    check 'row("ddot_") | .complete and .calls == 10'
}
