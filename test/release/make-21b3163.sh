#!/usr/bin/env bash
# Usage: make-fixtures.sh BUILD_FOLDER
# Writes the fixtures beside this script with the programs of that build. See README.adoc.
set -euo pipefail
build=$(realpath "$1")
PATH=$build/hello:$build/test:$PATH
cd "$(dirname "$0")"
rm -rf results study records.jsonl
mkdir results

for scenario in session mix; do
  python3 record_requests.py performance --scenario=scenarios/$scenario.json -c1 -n15 --seed=3 -H 'Host: localhost' \
    >scenarios/$scenario.requests.json
done

hello --port=0 --port_file=port --num_threads=1 --echo_request_lag=2 --fault=overload:2%,corrupt:1% \
  --sink=file:records.jsonl --minloglevel=2 &
server=$!
trap 'kill $server; rm port' EXIT
until [[ -s port ]]; do
  kill -0 $server
  sleep 0.05
done
target=(--target_host=127.0.0.1 --target_port="$(<port)")

# save NAME COMMAND...: a result in every format.
save() {
  performance "${@:2}" --json="results/$1.json" --csv="results/$1.csv" --hlog="results/$1.hlog" >/dev/null
}
load=("${target[@]}" -c2 -t1 --threshold='p50<1s,error_rate<10%')
save closed "${load[@]}" -d3s --warmup=500ms --server_pid=$server
save open "${load[@]}" -d3s --rate=100 --arrival=poisson --payload_size=100
save scenario "${load[@]}" -n200 --scenario=scenarios/mix.json
start=$(($(date +%s) + 2))
save shard0 "${load[@]}" -d2s --rate=100 --shard=0/2 --start_at=$start &
save shard1 "${load[@]}" -d2s --rate=100 --shard=1/2 --start_at=$start
wait $!
save merged merge results/shard{0,1}.json
performance compare results/{closed,open}.json >results/comparison.txt
performance report results/{closed,open}.json --csv=results/table.csv >/dev/null

for encoding in json xml cbor; do
  performance "${target[@]}" -c1 -n1 --workload=publish --encoding=$encoding >/dev/null
done

performance study '/bytes/10?keyword=shoes&token=abc' -n20 -c1 --threshold='p50<10s' \
  --vary='header=X-Author: ann,X-Author: bob' --vary=server.echo_request_lag=0,1 --out=study >/dev/null
rm -r study/report.html study/charts
