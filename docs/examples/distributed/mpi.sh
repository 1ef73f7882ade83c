#!/bin/sh
# Arguments: the URL, and any flags to replace those below. The working folder must be shared by the hosts.
set -e
start_at=$(($(date +%s) + 10))
# Exit status 1 is for merge to judge. Passed on, it would make mpirun kill the other shards.
mpirun -n 4 sh -c 'performance "$@" || [ $? = 1 ]' sh --shard=auto --start_at="$start_at" \
  --rate=200000 --num_connections=400 --duration=60s --json='out.{rank}.json' "$@"
performance merge out.*.json --json=all.json --html=all.html
