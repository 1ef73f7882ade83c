#!/bin/sh
# Arguments: the URL, and any flags to replace those below. The working folder must be shared by the hosts.
set -e
start_at=$(($(date +%s) + 10))
# A new folder, so that no shard of an earlier job can stand in for one of this job.
shards=$(mktemp -d "$PWD/shards.XXXXXX")
# Exit status 1 is for merge to judge. Passed on, it would make mpirun kill the other shards.
mpirun -n 4 ${HOSTFILE:+--hostfile "$HOSTFILE"} --map-by node --bind-to none \
  sh -c 'performance "$@" || [ $? = 1 ]' sh --shard=auto --start_at="$start_at" \
  --rate=200000 --num_connections=400 --duration=60s --json="$shards/{rank}.json" "$@"
performance merge "$shards"/*.json --json=all.json --html=all.html
