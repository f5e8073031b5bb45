#!/bin/sh
# Hosts that others use too: a job's cores and memory, the device's lock, slow steps, and ssh.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

rowsum=$top_srcdir/t/fixtures/rowsum.lua
sound="--mode order=up --set FAULT=none --strategy exhaustive"
HONE_LOCK_DIR=.
export rowsum sound HONE_LOCK_DIR

# host_field N: the N-th number that a worker gives of its host.
host_field() {
    hone-worker </dev/null | sed -n 's/.*(host \([0-9 ]*\)).*/\1/p' | cut -d ' ' -f "$1"
}

# limit FILE VALUE: in the control groups that fixtures/fake-cgroups.c shows.
limit() {
    mkdir -p "$(dirname "sys/fs/cgroup/$1")"
    echo "$2" >"sys/fs/cgroup/$1"
}

# lock_of EXTENSION NUMBER: the lock that a worker takes for such a GPU.
lock_of() {
    mkdir locks
    echo "(open 0 0 0)" | GPU_EXTENSION=$1 GPU_NUMBER=$2 HONE_LOCK_DIR=locks hone-worker >/dev/null
    ls locks
    rm -r locks
}

# program NAME RUN: writes NAME.lua, a program that the shell command RUN runs.
program() {
    touch input
    cat >"$1.lua" <<END
return { files = { "input" }, parameters = { X = { 0 } }, binary = "input.copy", check = { "true" },
  build = function() return { "cp", "input", "input.copy" } end, run = { "sh", "-c", [[$2]] } }
END
}

# hold_the_lock: starts a tuner, $holder, that has the processor to itself until the file `release` exists.
hold_the_lock() {
    program holding "touch '$PWD/held'; until test -e '$PWD/release'; do sleep 0.1; done"
    rm -f held release
    hone tune holding.lua --cold >holder.out 2>&1 &
    export holder=$!
    trap 'touch release; wait' EXIT
    eventually test -e held
}

check "a program's tuner says who has the processor, and goes on when it is free" '
    hold_the_lock
    program quick true
    hone tune quick.lua >out 2>err &
    eventually says err "waiting for the processor, held by process $holder (hone tune holding.lua --cold) of $(id -un)"
    never_says err "measuring the baseline"
    touch release
    wait $!
    test "$(stat -c %a hone-cpu.lock)" = 666
'

check_thoroughly "a lock that was removed while tuners used it is still one lock" '
    hold_the_lock
    program second "touch \"$PWD/second-ran\""
    hone tune second.lua >out 2>err &
    second=$!
    eventually says err "held by process $holder"
    kill -STOP $second
    touch release
    wait $holder
    rm hone-cpu.lock
    hold_the_lock
    kill -CONT $second
    eventually says err "held by process $holder"
    test ! -e second-ran
    touch release
    wait $second
'

check_thoroughly "a tuner says how long a program has been running" '
    program slow "test -e \"$PWD/release\" || { touch \"$PWD/release\"; sleep 11; }"
    exits 0 hone tune slow.lua
    grep "waiting for the run command: 1[0-9] s so far" err
'

needs device sqlite3 taskset

check "a worker plans for the cores that its job may use" '
    first=$(sed -n "s/^Cpus_allowed_list:[^0-9]*\([0-9]*\).*/\1/p" /proc/self/status)
    echo | taskset -c $first hone-worker >greeting
    says greeting "(host 1 "
'

check_thoroughly "a worker plans for the least memory that its control group, or one above it, allows" '
    preload fake-cgroups
    mkdir -p proc/self
    echo "0::/jobs/job:7/step" >proc/self/cgroup
    limit jobs/job:7/step/memory.max max
    test "$(host_field 2)" = "$(host_field 3)"
    limit jobs/job:7/memory.max 300000000
    limit jobs/memory.max 400000000
    test "$(host_field 2)" = 300000000
    limit jobs/memory.high 200000000
    test "$(host_field 2)" = 200000000

    printf "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n" >proc/self/cgroup
    limit memory/other/memory.limit_in_bytes 1000
    limit memory/memory.limit_in_bytes 9223372036854771712
    test "$(host_field 2)" = "$(host_field 3)"
    limit memory/memory.limit_in_bytes 500000000
    test "$(host_field 2)" = 500000000

    echo "echo >>started; exec hone-worker" >counting
    exits 0 hone tune "$rowsum" $sound --evals 3 --launcher "sh counting"
    test "$(wc -l <started)" = 1
'

check "GPUs of one model have locks of their own, by UUID or by PCI address" '
    preload posing-gpu
    test "$(lock_of cl_khr_device_uuid 18)" = hone-00000000000000000000000000000012.lock
    for extension in cl_khr_pci_bus_info cl_amd_device_attribute_query cl_nv_device_attribute_query; do
        test "$(lock_of $extension 193)" = hone-pci-0000-c1-00.0.lock
    done
    test "$(lock_of cl_khr_device_uuid 0)" = "$(lock_of none 1)"
'

check "a folder for locks that cannot be written is named" '
    HONE_LOCK_DIR=$PWD/absent exits 1 hone bench "$rowsum"
    says err "$PWD/absent/hone-cpu.lock: No such file"
    program quick true
    HONE_LOCK_DIR=$PWD/absent exits 1 hone tune quick.lua
    says err "$PWD/absent/hone-cpu.lock: No such file"
'

check_thoroughly "a kernel's tuner says who has the device, and the wait is not the candidate's time" '
    hold_the_lock
    hone tune "$rowsum" $sound --time-limit 1s --evals 2 --json >out 2>err &
    eventually says err "waiting for the device, held by process $holder (hone tune holding.lua --cold)"
    touch release
    wait $!
    test "$(json out statuses.ok)" = 2
'

check_thoroughly "a tuner says how long a candidate has run, and not that its own workers wait for it" '
    exits 0 hone tune "$rowsum" --mode order=up --set PASSES=1,WGS=4 --evals 3 --strategy exhaustive --time-limit 12s -j 2
    grep "running a candidate: 1[0-9] s so far" err
    never_says err "waiting for the device"
'

check "no worker times on a CPU while the tuner itself is at work there" '
    cat >thinking.lua <<END
return function(search)
  for index = 1, #search.space do
    search.submit(search.space[index])
    print "thinking"
    for _ = 1, 2e7 do end
    print "done"
    search.collect()
  end
end
END
    # The driver then has the programs, so that workers are ready to time before the thinking is done.
    hone tune "$rowsum" $sound --evals 3
    preload noting-timings
    hone tune "$rowsum" --mode order=up --set FAULT=none --strategy ./thinking.lua --evals 3 --cold 2>>events
    grep -x "thinking\|timing\|done" events | xargs >order
    says order "thinking done timing"
    never_says order "thinking timing"
'

check "a launcher whose connection is refused is tried again, and one whose key is rejected is not" '
    echo "echo >>tries; test \$(wc -l <tries) -gt 2 && exec hone-worker; cat message >&2; exit 255" >flaky
    echo "ssh: connect to host first port 22: Connection refused" >message
    exits 0 hone devices --launcher "sh flaky"
    says err "could not connect; trying again"
    rm tries
    echo "me@first: Permission denied (publickey)." >message
    exits 1 hone devices --launcher "sh flaky"
    says err "Permission denied"
    test "$(wc -l <tries)" = 1
'

PATH=$PATH:/usr/sbin
needs device sqlite3 ssh sshd ssh-keygen

# start_sshd PORT: fails if the port is taken.
start_sshd() {
    : >sshd.log
    "$(command -v sshd)" -D -e -f sshd_config -p "$1" 2>sshd.log &
    sshd=$!
    eventually grep -q "Server listening\|Cannot bind" sshd.log
    says sshd.log "Server listening"
}

stop_sshd() {
    kill "$sshd"
    wait "$sshd" || true
}

# Starts a server on the loopback address that lets in one new connection at a time, and sets $port and $launcher.
set_up_ssh() {
    for key in host user stranger; do ssh-keygen -q -t ed25519 -N "" -f $key; done
    test "$(id -u)" != 0 || mkdir -p /run/sshd
    printf '%s\n' "ListenAddress 127.0.0.1" "HostKey $PWD/host" "AuthorizedKeysFile $PWD/user.pub" "PidFile none" \
        "StrictModes no" "AuthenticationMethods publickey" "DisableForwarding yes" "MaxStartups 1" >sshd_config
    for port in $(seq 22122 22142); do
        if start_sshd "$port"; then break; fi
    done
    trap stop_sshd EXIT
    says sshd.log "Server listening"
    echo "own $(cat host.pub)" >known_hosts
    printf '%s\n' "HostName 127.0.0.1" "Port $port" "HostKeyAlias own" "UserKnownHostsFile $PWD/known_hosts" \
        "IdentitiesOnly yes" "IdentityAgent none" "BatchMode yes" >ssh_config
    launcher="own env HONE_HOME=$PWD/far HONE_LOCK_DIR=$PWD POCL_CACHE_DIR=$POCL_CACHE_DIR $top_builddir/hone-worker"
    export launcher
}

check_thoroughly "ssh carries workers to a server that starts late and turns most connections away" '
    set_up_ssh
    stop_sshd
    hone tune "$rowsum" $sound --launcher "ssh -F ssh_config -i user $launcher" --jobs 4 --json >out 2>err &
    tuner=$!
    eventually says err "could not connect; trying again"
    start_sshd $port
    wait $tuner
    test "$(json out statuses.ok) $(json out replaced)" = "8 1"
    never_says err "going on without"
    says sshd.log "past MaxStartups"

    exits 0 hone tune "$rowsum" --mode order=up --set FAULT=crash --strategy exhaustive --jobs 1 --json \
        --launcher "ssh -F ssh_config -i user $launcher"
    test "$(json out statuses.crashed)" = 1
    exits 1 hone devices --launcher "ssh -F ssh_config -i stranger $launcher"
    says err "Permission denied"
'

finish
