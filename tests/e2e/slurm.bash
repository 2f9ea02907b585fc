# A Slurm cluster of one node, for one test. It has its own folder, key and network namespace, so
# that it meets no other, and it makes no cgroups. Load it after common, and call stop_slurm in
# teardown.
# shellcheck shell=bash

# in_slurm COMMAND...: runs it where it can reach the cluster.
in_slurm() {
    nsenter --net="/proc/$(<"$SLURM_FOLDER/munge.pid")/ns/net" "$@"
}

# as_slurm_user COMMAND...: the same as the user nobody, in $SLURM_WORK, which that user owns.
as_slurm_user() {
    in_slurm setpriv --reuid nobody --regid nogroup --clear-groups env -C "$SLURM_WORK" "$@"
}

write_slurm_configuration() {
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$SLURM_FOLDER/munge.socket
StateSaveLocation=$SLURM_FOLDER/state
SlurmdSpoolDir=$SLURM_FOLDER/spool
SlurmctldPidFile=$SLURM_FOLDER/slurmctld.pid
SlurmdPidFile=$SLURM_FOLDER/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=node Default=YES State=UP
END
    # slurmd always loads a cgroup plugin. The one for v2 would ask systemd for a scope, and this
    # one does nothing until it is used.
    echo CgroupPlugin=cgroup/v1 >"$SLURM_FOLDER/cgroup.conf"
}

slurm_is_idle() {
    [ "$(in_slurm sinfo -h -o %t 2>/dev/null)" = idle ]
}

# slurm_daemon NAME CGROUP ARGUMENT...
slurm_daemon() {
    # shellcheck disable=SC2016
    start sh -c '[ -z "$0" ] || echo $$ >"$0/cgroup.procs" && exec "$@"' "$2" \
        nsenter --net="/proc/$(<"$SLURM_FOLDER/munge.pid")/ns/net" "/usr/sbin/$1" -D "${@:3}" \
        >"$SLURM_FOLDER/$1.log" 2>&1
    SLURM_DAEMONS=("$STARTED" "${SLURM_DAEMONS[@]}")
}

# start_slurm [CGROUP]: returns once the node takes jobs, which then run in that cgroup v2 directory.
start_slurm() {
    [[ -x /usr/sbin/slurmd && -x /usr/sbin/slurmctld ]] || skip "needs slurmd and slurmctld"
    unshare --net true || skip "needs network namespaces"
    SLURM_FOLDER=$(mktemp -d /tmp/peak-slurm.XXXXXX)
    SLURM_WORK=$SLURM_FOLDER/work
    export SLURM_CONF=$SLURM_FOLDER/slurm.conf
    chmod 755 "$SLURM_FOLDER"
    mkdir -m 755 "$SLURM_FOLDER"/{state,spool}
    install -d -o nobody "$SLURM_WORK"
    write_slurm_configuration
    /usr/sbin/mungekey --create --keyfile "$SLURM_FOLDER/munge.key"

    # With no address but 127.0.0.1, getaddrinfo would tell Slurm that there is no IPv4.
    start unshare --net sh -c \
        'busybox ip link set lo up && busybox ip address add 127.0.0.2/8 dev lo && exec "$@"' sh \
        /usr/sbin/munged --foreground --force --key-file "$SLURM_FOLDER/munge.key" \
        --socket "$SLURM_FOLDER/munge.socket" --pid-file "$SLURM_FOLDER/munge.pid" \
        --seed-file "$SLURM_FOLDER/munge.seed" >"$SLURM_FOLDER/munged.log" 2>&1
    SLURM_DAEMONS=("$STARTED")
    eventually test -s "$SLURM_FOLDER/munge.pid" -a -S "$SLURM_FOLDER/munge.socket"
    slurm_daemon slurmctld ""
    eventually grep -q 'Running as primary' "$SLURM_FOLDER/slurmctld.log"
    slurm_daemon slurmd "${1:-}" -N node
    eventually slurm_is_idle
}

slurm_has_no_jobs() {
    [ -z "$(in_slurm squeue -h 2>/dev/null)" ]
}

# stop_slurm: ends the jobs and the daemons, and removes the folder. Prints the logs after a failure.
stop_slurm() {
    [ -n "${SLURM_FOLDER:-}" ] || return 0
    [ -n "${BATS_TEST_COMPLETED:-}" ] || tail -n 20 "$SLURM_FOLDER"/*.log
    if ((${#SLURM_DAEMONS[@]} == 3)); then
        in_slurm scancel --partition all --signal KILL --full || true
        eventually slurm_has_no_jobs || true
    fi
    kill -TERM "${SLURM_DAEMONS[@]}" 2>/dev/null || true
    wait "${SLURM_DAEMONS[@]}" || true
    rm -rf "$SLURM_FOLDER"
    SLURM_FOLDER=
}
