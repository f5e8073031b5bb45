#!/bin/sh
# Tunes through a real Slurm of one node. It runs as root, in namespaces of its own: nothing outside can reach its
# daemons, and they end with it.
if test $$ != 1; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0"
fi
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

cluster=$scratch/cluster
rowsum=$top_srcdir/t/fixtures/rowsum.lua
sound="--mode order=up --set FAULT=none --strategy exhaustive"
SLURM_CONF=$cluster/slurm.conf
export rowsum sound SLURM_CONF

configure_cluster() {
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$cluster/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
END
}

start_cluster() {
    chmod 755 "$scratch"
    mkdir -p "$cluster/state" "$cluster/spool"
    configure_cluster
    hostname localhost
    ip link set lo up
    # Slurm's getaddrinfo wants an address besides the default one.
    ip address add 127.0.0.2/8 dev lo
    mungekey --create --keyfile="$cluster/key"
    munged --socket="$cluster/munge.socket" --key-file="$cluster/key" --pid-file="$cluster/munged.pid" \
        --seed-file="$cluster/seed" --log-file="$cluster/munged.log"
    slurmctld -D -c &
    slurmd -D -N localhost &
    for _ in $(seq 150); do
        test "$(sinfo --noheader --format=%t)" != idle || return 0
        sleep 0.2
    done
    return 1
}

points() {
    store "SELECT DISTINCT parameters, source_hash, status FROM points ORDER BY 1"
}

start_cluster >"$scratch/cluster.log" 2>&1 || {
    echo "Bail out! Slurm did not start"
    sed 's/^/# /' "$scratch/cluster.log"
    exit 1
}

check "workers run under srun" '
    exits 0 hone tune "$rowsum" $sound --launcher "srun -n1 --unbuffered" --jobs 2
    test "$(points | grep -c "|ok$")" = 8
    points >../whole
'

check "a cancelled job loses no candidate, and gets none blamed" '
    hone tune "$rowsum" $sound --launcher "srun -n1 --unbuffered" --jobs 2 >out 2>err &
    while kill -0 $! && ! grep -q "^ *2  " err; do sleep 0.1; done 2>/dev/null
    scancel --signal=KILL --user=root
    wait $! || { cat err && false; }
    points | cmp - ../whole
'

check "the job script in the manual gives shards that merge into the whole space" '
    sed -n "/^<!-- file: shard.sh/,/^\`\`\`\$/p" "$top_srcdir/docs/clusters.md" | sed "1,2d;\$d" >shard.sh
    sbatch --wait --array=1-3 shard.sh "$rowsum" $sound
    exits 0 hone import --spec "$rowsum" shards/1/store.sqlite shards/2/store.sqlite shards/3/store.sqlite
    points | cmp - ../whole
    # Each shard measures the incumbent, and nothing else is measured twice.
    test "$(awk "/ are new/ { points += \$4 } END { print points }" out)" = $((8 + 2))
    exits 0 hone explain "$rowsum" --mode order=up
    grep -A 1 "^chosen  *bundle" out | grep PASSES=1,
'

finish
