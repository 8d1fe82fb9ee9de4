#!/usr/bin/env bash
# Two machines, as two network namespaces of our own joined by one link. It needs root.
set -euo pipefail
scratch=$(mktemp -d)
near=atelier-near-$$ far=atelier-far-$$ pids=()
trap 'kill "${pids[@]}" 2>/dev/null; ip netns del $near; ip netns del $far; rm -rf "$scratch"' EXIT
on() { ip netns exec "$1" env HOME="$scratch/$1" "${@:2}"; }
owner() { on $near "$ATELIER" "$@"; }
until_true() {
  for _ in $(seq 300); do "$@" >/dev/null 2>&1 && return || sleep 0.2; done
  echo "never true: $*" >&2
  return 1
}

ip netns add $near
ip netns add $far
ip -n $near link add wire type veth peer wire netns $far
ip -n $near address add 192.168.77.1/24 dev wire
ip -n $far address add 192.168.77.2/24 dev wire
for machine in $near $far; do
  ip -n $machine link set lo up
  ip -n $machine link set wire up
done

ip netns exec $near env HOME="$scratch/$near" "$ATELIER" serve --lan --no-example &
pids+=($!)
echo 'title = "Across the wire"' >"$scratch/goal.toml"
until_true owner goal list
goal=$(owner goal create "$scratch/goal.toml" --json | cut -d'"' -f4)
invitation=$(owner invite "$goal" --name far)
[[ $invitation == https://192.168.77.1:7400/*"#pin="* ]]

echo "Another certificate, no pin and plain HTTP are each refused."
for bent in "${invitation%=*}=$(printf '0%.0s' {1..64})" "${invitation%#*}" "${invitation/https/http}"; do
  if on $far "$ATELIER" join --yes "$bent"; then exit 1; fi
done
on $far "$ATELIER" join --yes "$invitation"

echo "The link is cut while the worker's command runs, and stays cut until it has tried to deliver."
owner goal ask "$goal" --title "Carry this"
# shellcheck disable=SC2016
ip netns exec $far env HOME="$scratch/$far" "$ATELIER" work --tasks 1 --minutes 3 -- \
  sh -c 'echo run >>"$0/runs"; until [ -e "$0/cut" ]; do sleep 0.1; done; echo "It arrived."' "$scratch" 2>"$scratch/log" &
worker=$!
pids+=("$worker")
until_true test -e "$scratch/runs"
ip -n $near link set wire down
touch "$scratch/cut"
until_true grep -q outbox "$scratch/log" || until_true grep -q outbox "$scratch/log"
ip -n $near link set wire up
wait "$worker"
[[ $(wc -l <"$scratch/runs") == 1 ]]
[[ $(owner goal status "$goal" | grep -c 'version [0-9]*: Carry this v') == 1 ]]
owner goal read "$goal" 1 | grep "It arrived."
owner verify "$goal"

echo "A browser on the far machine signs in with the phone code."
token=$(cat "$scratch/$near/.local/share/atelier/owner-token")
code=$(on $near curl -sS --noproxy '*' -H "Authorization: Bearer $token" http://127.0.0.1:7400/phone | grep -o 'https://[0-9.:]*/phone/[0-9a-f]*' | head -n1)
on $far node end2end/network.mjs "$code" "Carry this v1"
echo "Nothing was lost, and nothing ran twice."
