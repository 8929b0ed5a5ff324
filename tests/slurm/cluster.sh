# shellcheck shell=bash
# A Slurm cluster of two nodes, node-000 and node-001, for a script that runs in namespaces of its
# own. Each node has a disk that the other cannot see: $work/disks/NODE appears there as $work/nodes/local.

# find_slurm BUILD_FOLDER: Debian's packages as scripts/test.sh unpacks them, or as installed.
find_slurm() {
  local root
  for root in "$1/slurm" ""; do
    [[ -x $root/usr/sbin/slurmctld-wlm && -x $root/usr/sbin/slurmd-wlm ]] || continue
    slurm_sbin=$root/usr/sbin
    slurm_plugins=$(echo "$root"/usr/lib/*/slurm-wlm)
    export PATH=$root/usr/bin:$PATH LD_LIBRARY_PATH=$slurm_plugins
    return
  done
  return 1
}

write_slurm_conf() {
  cat <<END
ClusterName=test
SlurmctldHost=head(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=2
MailProg=/bin/true
PluginDir=$slurm_plugins
StateSaveLocation=$1/state
TmpFS=$1/%n
SlurmdSpoolDir=$1/%n
SlurmctldPidFile=$1/head.pid
SlurmdPidFile=$1/%n.pid
SlurmctldLogFile=$1/head.log
SlurmdLogFile=$1/%n.log
NodeName=node-000 NodeAddr=127.0.0.1 Port=6820 CPUs=2 RealMemory=16384
NodeName=node-001 NodeAddr=127.0.0.1 Port=6821 CPUs=2 RealMemory=16384
PartitionName=all Nodes=ALL Default=YES
END
}

# wait_until COMMAND...
wait_until() {
  local deadline=$((SECONDS + ${PATIENCE_SECONDS:-120}))
  until "$@"; do
    ((SECONDS < deadline)) || fail "timed out waiting for: $*"$'\n'"$(squeue 2>&1)"
    sleep 0.1
  done
}

nodes_are_idle() {
  [[ $(sinfo --noheader --format='%D %t' 2>/dev/null) == "2 idle" ]]
}

# start_cluster WORK. The daemons end with the script, which is the first process of its namespace.
start_cluster() {
  local work=$1 own=$1/slurm node
  mkdir -p "$own"/{state,tmp,node-000,node-001} "$work/nodes/local" "$work"/disks/node-00{0,1}
  ip link set lo up
  ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo takes IPv4 for absent
  hostname head
  echo "127.0.0.1 localhost head node-000 node-001" >"$own/hosts"
  mount --bind "$own/hosts" /etc/hosts

  unset "${!SLURM_@}" "${!SBATCH_@}"
  export SLURM_CONF=$own/slurm.conf TMPDIR=$own/tmp
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp
  export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
  write_slurm_conf "$own" >"$SLURM_CONF"
  "$slurm_sbin/slurmctld-wlm" -D >/dev/null 2>&1 &
  wait_until test -s "$own/state/clustername"
  for node in node-000 node-001; do
    # shellcheck disable=SC2016  # the inner shell expands these
    unshare --mount --uts sh -c 'hostname "$1" && mount --bind "$2/disks/$1" "$2/nodes/local" &&
      exec "$3/slurmd-wlm" -D -N "$1" -d "$3/slurmstepd-wlm"' - "$node" "$work" "$slurm_sbin" \
      >/dev/null 2>&1 &
  done
  wait_until nodes_are_idle
}
