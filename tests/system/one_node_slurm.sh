#!/usr/bin/env bash
# A one-node SLURM on loopback, with all its settings and state in FOLDER. Needs root.
# usage: one_node_slurm.sh FOLDER CONTROLLER_PORT NODE_PORT
# It prints "ready" once SLURM_CONF=FOLDER/slurm.conf takes jobs, and stops when its standard input ends.
set -euo pipefail

# The daemons and their jobs get a host name and an /etc/slurm of their own. SLURM binds to the address of that
# name, and Snakemake hides SLURM_CONF from the srun inside a job.
[[ ${IN_OWN_NAMESPACE-} ]] || IN_OWN_NAMESPACE=1 exec unshare --uts --mount "$0" "$@"
folder=$(realpath "$1")
hostname localhost
mount --bind "$folder" /etc/slurm

export SLURM_CONF=$folder/slurm.conf
mkdir -p "$folder/state" "$folder/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$2
SlurmdPort=$3
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$folder/munge.socket
SlurmUser=root
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES
CONF

daemons=()
start() {
    "$@" >"$folder/$1.log" 2>&1 </dev/null &
    daemons=($! "${daemons[@]}")
}
wait_for() {
    for _ in {1..120}; do
        "$@" && return
        sleep 0.5
    done
    tail "$folder"/*.log >&2
    return 1
}
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
node_is_idle() { [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; }
stop() {
    scancel --me && wait_for queue_is_empty || true
    for pid in "${daemons[@]}"; do
        kill "$pid" && wait "$pid" || true
    done
}
trap stop EXIT

(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
# --force accepts a socket in a folder that other users cannot enter.
start munged --foreground --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
    --pid-file "$folder/munged.pid" --seed-file "$folder/munged.seed"
wait_for test -S "$folder/munge.socket"
start slurmctld -D
start slurmd -D -N localhost
wait_for node_is_idle
echo ready
cat >/dev/null
