#!/usr/bin/env bash
# Usage: make-efa688b.sh BUILD_FOLDER
# Writes the folder efa688b with the programs of that build. See README.adoc.
set -euo pipefail
build=$(realpath "$1")
fixtures=$(realpath "$(dirname "$0")")/efa688b
PATH=$build/hello:$build/test:$PATH
work=$(mktemp -d)
cd "$work"
mkdir -p out/results

hello --port=0 --port_file=port --udp_port=0 --num_threads=1 --echo_request_lag=2 --message_interval=2 \
  --sink=file:out/records.jsonl --minloglevel=2 &
server=$!
trap 'kill $server; rm -r "$work"' EXIT
until [[ -s port ]]; do
  kill -0 $server
  sleep 0.05
done
host=127.0.0.1:$(<port)

# save NAME STATUS COMMAND...: a result in every format that holds figures.
save() {
  local status=0 file=out/results/$1
  performance "${@:3}" --json="$file.json" --csv="$file.csv" --hlog="$file.hlog" >/dev/null || status=$?
  [[ $status == "$2" ]] || { echo "$1 ended with status $status" >&2 && return 1; }
}

cat >users.json <<'JSON'
{"format": 1, "think": "20ms", "setup": [{"name": "log in", "path": "/ack", "body": "ann"}],
 "steps": [{"name": "list", "path": "/bytes/100"}, {"name": "order", "path": "/echo", "body": "shoes"}]}
JSON
save users 0 "http://$host" --scenario=users.json --num_users=3 -d2s --threshold='*:p95<1s,round.p95<5s'
save arrivals 0 "http://$host" --scenario=users.json --user_rate=10 -d2s
save events 0 "http://$host/events?count=5&interval=5" --workload=events --expect_messages=5 -c2 -n10
save chat 0 "http://$host/v1" --workload=chat --max_tokens=8 -c2 -n10
save websocket 0 "ws://$host/ws" --payload_size=64 -c2 -n50
save grpc 0 "$host" --call=hello.Echo/Echo --body='{"text": "hi"}' -c1 --in_flight=2 -n50

echo 'request = function() return wrk.format("GET", "/bytes/" .. math.random(9)) end' >script.lua
save script 0 "http://$host" --script=script.lua -c2 -n50
echo 'n = 0; request = function() n = n + 1; assert(n < 10, "no more orders"); return wrk.format() end' >failing.lua
save script-failed 1 "http://$host/bytes/1" --script=failing.lua -c1 -n50

cat >rows.json <<'JSON'
{"format": 1, "variables": {"size": {"list": [1, 2, 3, 4, 5], "order": "unique"}}, "steps": [{"path": "/bytes/${size}"}]}
JSON
save out-of-data 1 "http://$host" --scenario=rows.json -c1 -d2s
cat >poll.json <<'JSON'
{"format": 1, "steps": [{"name": "job", "path": "/bytes/1", "expect": {"body_contains": "done"},
                         "retry": {"every": "100ms", "for": "30s"}}]}
JSON
save polling 1 "http://$host" --scenario=poll.json -c1 -d1s

# A bare time is in seconds and a bare share is a fraction, so a delay of 200 ms and a third of errors pass.
printf '%s\n' /delay/0.2 /delay/0.2 /status/500 >targets.txt
save bare-limits 0 "http://$host" --targets=targets.txt -c1 -n6 --threshold='p95<100,error_rate<0.9'
save bare-limits-missed 1 "http://$host" --targets=targets.txt -c1 -n6 --threshold='p95<0.1,error_rate<0.2'

save search 0 "http://$host/delay/0.05" --find_max_rate --rate=10 -c1 -d1s --threshold='p99<150ms'

shard=("http://$host" --scenario=users.json --num_users=4 -d2s --start_at=$(($(date +%s) + 3)))
save shard0 0 "${shard[@]}" --shard=0/2 &
save shard1 0 "${shard[@]}" --shard=1/2
wait $!
save merged 0 merge out/results/shard{0,1}.json

performance study --scenario=users.json -n20 --vary=num_users=1,2 --repeat=2 --threshold='p50<10s' --out=out/study >/dev/null
rm -r out/study/report.html out/study/charts

# Each datagram is a UDP-Notif header of 12 bytes, with its media type and length, and then a notification.
python3 - "$(curl -s "http://$host/metrics" | sed -n 's/^hello_udp_port //p')" <<'PYTHON'
import socket, struct, sys
time = "2026-01-02T03:04:05Z"
bodies = [
    '{"ietf-notification:notification":{"eventTime":"%s","ietf-yang-push:push-update":{"id":7,"datastore-contents":{}}}}' % time,
    '<notification xmlns="urn:ietf:params:xml:ns:netconf:notification:1.0"><eventTime>%s</eventTime>'
    '<link-down xmlns="urn:example:links"><name>eth0</name></link-down></notification>' % time,
]
for kind, body in enumerate(bodies, 1):
    datagram = struct.pack("!BBHII", 0x20 + kind, 12, 12 + len(body), 7, kind) + body.encode()
    open("out/%s.datagram" % ["json", "xml"][kind - 1], "wb").write(datagram)
    socket.socket(type=socket.SOCK_DGRAM).sendto(datagram, ("127.0.0.1", int(sys.argv[1])))
PYTHON
for _ in {1..100}; do [[ $(wc -l <out/records.jsonl) == 2 ]] || sleep 0.05; done

rm -rf "$fixtures"
cp -r out "$fixtures"
