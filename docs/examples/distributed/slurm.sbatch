#!/bin/bash
#SBATCH --job-name=load
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=00:10:00

# Arguments: the URL, and any flags to replace those below. The working folder must be shared by the nodes.
set -e
start_at=$(($(date +%s) + 15))
# A new folder, since a job that is queued again keeps its id.
shards=$(mktemp -d "$PWD/shards.$SLURM_JOB_ID.XXXXXX")
# Exit status 1 is for merge to judge. Passed on, it would make some clusters kill the other shards.
srun sh -c 'performance "$@" || [ $? = 1 ]' sh --shard=auto --start_at="$start_at" \
  --rate=200000 --num_connections=400 --duration=60s --json="$shards/{rank}.json" "$@"
performance merge "$shards"/*.json --json="all.$SLURM_JOB_ID.json" --html="all.$SLURM_JOB_ID.html"
