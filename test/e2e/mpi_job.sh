#!/bin/sh
# Runs a sharded load under Open MPI, each rank in a network namespace of its own, against a hello on a bridge.
# Start it as the first process of new user, network and PID namespaces, so that all of it ends with it.
# Usage: mpi_job.sh HELLO FOLDER RANKS PERFORMANCE FLAG...
set -eu
PATH=$PATH:/usr/sbin:/sbin

if [ "$1" = rank ]; then
  shift
  rank=$OMPI_COMM_WORLD_RANK
  ip link add wire type veth peer name "rank$rank" netns 1
  nsenter --target 1 --net ip link set "rank$rank" master hub up
  ip address add "192.0.2.$((rank + 10))/24" dev wire
  ip link set wire up
  exec "$@"
fi

hello=$1 folder=$2 ranks=$3
shift 3
ip link set lo up
ip link add name hub type bridge
ip address add 192.0.2.1/24 dev hub
ip link set dev hub up
"$hello" --address=192.0.2.1 --port=0 --port_file="$folder/port" --sink="file:$folder/stored" &
until [ -s "$folder/port" ]; do
  kill -0 $!
  sleep 0.05
done
TMPDIR=$folder mpirun --allow-run-as-root --oversubscribe --bind-to none -n "$ranks" unshare --net sh "$0" rank "$@" \
  --shard=auto --start_at=$(($(date +%s) + 4)) --json="$folder/out.{rank}.json" \
  --target_host=192.0.2.1 --target_port="$(cat "$folder/port")"
kill $!
wait $!
