#!/usr/bin/env bash
# Usage: [LINK='netem delay 1ms'] scripts/four_nodes.sh DUMPS COMMAND...
#
# Runs COMMAND under mpirun on four nodes within this machine. Each has its own network namespace
# and host name, and sees only its quarter of DUMPS there. They are joined over TCP by a bridge that
# leads nowhere else. LINK slows each link, as a qdisc of tc(8). Exits with 77 if it may not do this.
set -euo pipefail

self=$(realpath "$0")
readonly self nodes=4 subnet=192.0.2

# Stands in for ssh.
on_node() {
  local node=${1##*.}
  shift
  # shellcheck disable=SC2016
  exec ip netns exec "node$node" unshare --uts --mount bash -c \
    'hostname "node$1" && mount --bind "$DISKS/$1" "$DUMPS" && eval "$2"' - "$node" "$*"
}

join_nodes() {
  mount -t tmpfs none /run
  ip link add switch up type bridge
  for node in $(seq $nodes); do
    ip netns add "node$node"
    ip link add "port$node" up master switch type veth peer name link netns "node$node"
    ip -n "node$node" address add "$subnet.$node/24" dev link
    ip -n "node$node" link set dev link up
    ip -n "node$node" link set dev lo up
    [[ -z ${LINK:-} ]] || tc -n "node$node" -batch - <<<"qdisc add dev link root $LINK"
  done
}

launch() {
  join_nodes
  on_node "$subnet.1" "$(printf '%q ' mpirun --allow-run-as-root --bind-to none \
    --host "$(seq -s, -f "$subnet.%g" $nodes)" --mca plm_rsh_agent "$self --on-node" \
    --mca plm_rsh_no_tree_spawn 1 --mca orte_tmpdir_base /run --mca pml ob1 --mca btl self,tcp \
    --mca btl_tcp_if_include link --mca oob_tcp_if_include link "$@")"
}

# By hard links, so that nothing is copied.
fill_disks() {
  local dumps=("$DUMPS"/*/)
  for node in $(seq $nodes); do mkdir "$DISKS/$node"; done
  for i in "${!dumps[@]}"; do
    cp -al "${dumps[i]%/}" "$DISKS/$((i * nodes / ${#dumps[@]} + 1))"
  done
}

case ${1:?give the folder of dumps, and a command} in
  --on-node) on_node "${@:2}" ;;
  --launch) launch "${@:2}" ;;
esac

# All links, mounts and processes end with these namespaces.
isolated=(unshare --net --mount --pid --mount-proc --fork --kill-child)
if ! "${isolated[@]}" ip link add switch type bridge; then
  echo "error: cannot make network namespaces; run it as root, with iproute2 installed" >&2
  exit 77
fi
DUMPS=$(realpath "$1")
DISKS=$(mktemp -d "$DUMPS.XXXXXX")
export DUMPS DISKS
trap 'rm -rf "$DISKS"' EXIT
fill_disks
"${isolated[@]}" "$self" --launch "${@:2}"
