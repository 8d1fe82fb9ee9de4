#!/usr/bin/env bash
# Plants one bug at a time in the real source, and requires the simulation's auditor to name it.
set -euo pipefail

plant() (
  local file=$1 sound=$2 broken=$3 verdict=$4
  original=$(<"$file")
  [[ $original == *"$sound"* ]] || { echo "$file no longer has: $sound"; exit 1; }
  trap 'printf "%s\n" "$original" >"$file"' EXIT
  printf '%s\n' "${original/"$sound"/"$broken"}" >"$file"
  output=$(cargo test --locked --workspace --test outside -- simulation 2>&1) || true
  grep -m1 "audit, seed .*$verdict" <<<"$output" || { printf '%s\nNot caught: %s\n' "$output" "$verdict"; exit 1; }
)

plant server/src/hub/writing.rs 'receipts(&self.id, &keys)' 'receipts(&self.id, &keys[..0])' '\(another answer\|stored twice\)'
plant server/src/store/writer.rs 'AND duty = $2 AND holder = $3' 'AND duty = $2 AND $3 = $3' 'lost its lease'
plant server/kernel/src/access/door.rs 'Some((_, seat)) if !seat.revoked && now <' 'Some(_) if now <' 'grant had ended'
