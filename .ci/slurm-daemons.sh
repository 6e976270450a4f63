# Defines start_slurm, which starts munge, MariaDB, slurmdbd, slurmctld and slurmd in the caller's
# namespaces.

# Retry a command until it succeeds, for at most 100 attempts.
wait_until() {
    for _ in $(seq 100); do
        timeout 5 "$@" >/dev/null 2>&1 && return
        sleep 0.3
    done
    echo "timed out waiting for: $*"
    tail -n 20 /run/slurm/*.log
    return 1
}

start_daemon() {
    "$@" >"/run/slurm/$1.log" 2>&1 &
    daemon_pids+=($!)
}

start_slurm() {
    local host state_directory=/run/slurm
    host=$(hostname --short)
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo  # getaddrinfo ignores IPv4 if the only address is 127.0.0.1
    mount -t tmpfs -o mode=755 tmpfs /run
    mount -t tmpfs -o mode=755 tmpfs /etc/slurm
    mkdir -p /run/munge "$state_directory"/{controller,node,database}
    daemon_pids=()
    trap 'kill "${daemon_pids[@]}"' EXIT

    cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$state_directory/controller
SlurmdSpoolDir=$state_directory/node
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
ReturnToService=2
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
JobAcctGatherFrequency=task=1
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoreFlags=job_comment
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=$host Default=YES State=UP
CONF
    echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
    install -m 600 /dev/stdin /etc/slurm/slurmdbd.conf <<CONF
DbdHost=localhost
DbdAddr=127.0.0.1
SlurmUser=root
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
CONF

    mungekey --create --keyfile "$state_directory/munge.key"
    start_daemon munged --foreground --force --key-file "$state_directory/munge.key" \
        --seed-file "$state_directory/munge.seed"
    mariadb-install-db --no-defaults --user=root --datadir="$state_directory/database" \
        &>"$state_directory/install.log"
    start_daemon mariadbd --no-defaults --user=root --datadir="$state_directory/database" \
        --socket="$state_directory/database.sock" --bind-address=127.0.0.1 --skip-grant-tables
    wait_until mariadb-admin --socket="$state_directory/database.sock" ping
    start_daemon slurmdbd -D
    wait_until sacctmgr --immediate add cluster test
    sacctmgr --immediate --quiet add account physics >/dev/null
    sacctmgr --immediate --quiet add user root account=physics >/dev/null
    start_daemon slurmctld -D
    start_daemon slurmd -D
    wait_until bash -c 'sinfo --noheader --format=%t | grep -qx idle'
}
