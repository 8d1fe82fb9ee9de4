#!/usr/bin/env bash
# Builds, runs and tests Atelier. It fetches what it needs, and says so.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

readonly WASM=wasm32-unknown-unknown
readonly OLDEST_RUST=1.100.0
readonly OLDEST_NODE=26
readonly CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/atelier"
readonly TARGET="${CARGO_TARGET_DIR:-$PWD/target}"
readonly BINARY="$TARGET/release/atelier"
# One folder for the wasm, so that debug and release builds share the painters.
export ATELIER_WASM_DIR="$TARGET/web"

usage() {
  cat <<'END'
./x run [OPTIONS]    Build and serve. The options go to `atelier serve`.
./x test [PART]      Check everything, or one part: lint, rust, clients, browser, cluster.
                     These run on demand: shipping, network, conformance, model, harnesses,
                     endurance, planted, schemathesis.
./x build            Leave the binary at target/release/atelier.
./x install [DIR]    Put the binary in DIR (default: ~/.local/bin).
./x dist             Pack the binary, with a checksum, under target/dist/.
./x dev [OPTIONS]    Serve a debug build, and rebuild it whenever a source file changes.
./x bench [NAME]     Run the benchmarks, or one. `--data DIR` adds public data from DIR/tables and DIR/maps.
                     These run only when named: frames, latency, soak, phoenix, postgres.
END
}

say() { printf 'x: %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }

missing() {
  say "$1 is missing. Install it with:"
  printf '\n    %s\n\n' "$2" >&2
  exit 1
}

# Takes what it is, its Debian package, and the command to suggest where there is no apt.
system_package() {
  has apt-get || missing "$1" "$3"
  [[ $EUID == 0 ]] || missing "$1" "sudo apt-get install -y $2"
  say "Installing $1 (the Debian package $2)."
  { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2"; } >/dev/null
}

checksum() { if has sha256sum; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }

rust_is_recent() {
  local version
  version=$(rustc --version 2>/dev/null | cut -d' ' -f2) &&
    [[ $(printf '%s\n' "$OLDEST_RUST" "$version" | sort -V | head -n1) == "$OLDEST_RUST" ]]
}

rust_is_ready() { rust_is_recent && [[ -d $(rustc --print target-libdir --target $WASM) ]]; }

need_rust() {
  if ! has cc; then
    if has apt-get; then missing "A C compiler and linker" "sudo apt-get install -y build-essential"; fi
    missing "A C compiler and linker" "xcode-select --install    # on Fedora: sudo dnf install -y gcc"
  fi
  rust_is_ready && return
  has rustup || missing "Rust, with its wasm target," "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y -t $WASM"
  rust_is_recent || missing "Rust $OLDEST_RUST or newer" "rustup update stable && rustup default stable"
  say "Adding Rust's wasm target."
  rustup target add $WASM
}

need_node() {
  { has npm && node -e "process.exit(parseInt(process.versions.node) < $OLDEST_NODE ? 1 : 0)"; } ||
    missing "Node.js $OLDEST_NODE or newer" "brew install node    # or see nodejs.org"
  if [[ ! end2end/node_modules/.package-lock.json -nt end2end/package-lock.json ]]; then
    say "Fetching the test tools from npm."
    npm ci --prefix end2end --no-audit --no-fund --loglevel error
  fi
}

need_python() {
  local wanted=${1:-tests/clients/requirements.txt} folder="$TARGET/${2:-python}"
  export PYTHON="$folder/bin/python" PYTHONDONTWRITEBYTECODE=1
  cmp -s $wanted "$folder/installed" && return
  python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
    system_package "Python 3.11 or newer, with venv," python3-venv "brew install python"
  say "Fetching the packages in $wanted from PyPI."
  python3 -m venv --clear "$folder"
  "$PYTHON" -m pip install --quiet --requirement $wanted
  cp $wanted "$folder/installed"
}

need_binary() {
  if [[ -z ${ATELIER:-} ]]; then
    need_rust
    build_debug
    export ATELIER="$TARGET/debug/atelier"
  fi
}

# The headless shell opens a page for a tenth of the work that the whole browser needs.
need_chromium() {
  [[ -n ${CHROMIUM:-} ]] || has chromium-headless-shell ||
    system_package "Chromium's headless shell" chromium-headless-shell "brew install chromium    # and set CHROMIUM to its path"
  CHROMIUM="${CHROMIUM:-$(command -v chromium-headless-shell)}"
  export CHROMIUM
}

postgres_folder() {
  local found
  found=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n1)
  [[ -x $found ]] || found=$(command -v initdb) || return 1
  dirname "$found"
}

# Runs a command beside a throwaway PostgreSQL cluster on loopback.
with_postgres() (
  postgres_folder >/dev/null || system_package "PostgreSQL" postgresql "brew install postgresql"
  bin=$(postgres_folder)
  cluster=$(mktemp -d)
  password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  printf '%s' "$password" >"$cluster/password"
  # PostgreSQL will not run as root.
  as_user=(env)
  if [[ $EUID == 0 ]]; then
    as_user=(runuser -u nobody --)
    chown -R nobody "$cluster"
  fi
  postgres() { (cd "$cluster" && "${as_user[@]}" "$bin/$1" -D data "${@:2}" >/dev/null); }
  trap 'postgres pg_ctl -m immediate stop || true; rm -rf "$cluster"' EXIT
  postgres initdb --no-sync -U atelier -A scram-sha-256 --pwfile=password -E UTF8 --locale=C
  for _ in 1 2 3 4 5; do
    port=$((20000 + RANDOM % 10000))
    postgres pg_ctl -w -l log -o "-h 127.0.0.1 -p $port -k $cluster" start && break
  done
  export ATELIER_TEST_POSTGRES="postgres://atelier:$password@127.0.0.1:$port"
  export ATELIER_TEST_POSTGRES_RESTART="cd $cluster && ${as_user[*]} $bin/pg_ctl -D data -l log -m immediate -w restart"
  "$@"
)

build() {
  need_rust
  [[ -x $BINARY ]] || say "Building. The first build takes 20 minutes or so on two cores; later ones take seconds."
  cargo build --release --locked
}

serve() {
  local binary=$1 data=(--data .data)
  shift
  [[ " $* " != *" --data"[\ =]* ]] || data=()
  exec "$binary" serve ${data[@]+"${data[@]}"} "$@"
}

lint() {
  need_rust
  need_node
  if ! { cargo clippy --version && cargo fmt --version; } >/dev/null 2>&1; then rustup component add clippy rustfmt; fi
  cargo fmt --all --check
  cargo clippy --locked --workspace --all-targets -- -D warnings
  cargo clippy --locked --target $WASM -p atelier-app -p atelier-scene --all-targets \
    --features atelier-app/hydrate,atelier-scene/webgpu -- -D warnings
  end2end/node_modules/.bin/eslint --config end2end/eslint.config.js public end2end
  end2end/node_modules/.bin/tsc --project end2end
  need_python
  "$PYTHON" -m ruff format --no-cache --line-length 120 --check docs/examples tests
  "$PYTHON" -m ruff check --no-cache --line-length 120 --target-version py311 docs/examples tests
  "$PYTHON" -m mypy --strict --cache-dir "$TARGET/mypy" docs/examples
}

test_rust() {
  need_rust
  # Some tests mostly wait.
  RUST_TEST_THREADS=$(($(getconf _NPROCESSORS_ONLN) + 1)) with_postgres test_both_databases
}

test_both_databases() {
  cargo test --locked --workspace -- --include-ignored --skip real_server
  say "The API's tests again, on PostgreSQL."
  ATELIER_TEST_ON_POSTGRES=1 cargo test --locked --workspace --test outside -- \
    api:: agents:: audiences:: data:: layouts::drafts models::chat observed:: science::bench science::evidence stream::
}

test_schemathesis() (
  need_python tests/clients/schemathesis.txt python-schemathesis
  need_binary
  "$PYTHON" tests/clients/fuzz_api.py
)

# With the release profile, since they are long.
test_endurance() {
  need_rust
  SEEDS=${SEEDS:-10000} KILLS=${KILLS:-200} cargo test --locked --release --test outside -- --nocapture --test-threads 1 \
    simulation kills_under_load
}

# With the tests' features, so that the two builds share everything.
build_debug() { cargo build --locked --workspace --bins --bench bench; }

test_browser() {
  need_node
  need_chromium
  need_python
  need_binary
  (cd end2end && npx playwright test "$@")
}

test_cluster() { with_postgres test_browser cluster --project desktop; }

bench_browser() {
  need_node
  need_chromium
  [[ -n ${ATELIER:-} ]] || build
  (cd end2end && ATELIER=${ATELIER:-$BINARY} npx playwright test --config bench.config.ts "$1")
}

test_clients() {
  need_python
  need_binary
  "$PYTHON" -m unittest discover --start-directory tests/clients
  need_python tests/observed/requirements.txt python-agents
  "$PYTHON" -m unittest discover --start-directory tests/observed
}

# For other people's programs, which may call home or listen on every interface.
without_a_network() {
  has ip || system_package "iproute2" iproute2 "a Linux machine"
  unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

test_harnesses() {
  need_node
  need_python
  need_binary
  npm install --prefix "$CACHE/harnesses" --no-audit --no-fund --loglevel error @anthropic-ai/claude-code @openai/codex
  HARNESSES="$CACHE/harnesses/node_modules/.bin" without_a_network "$PYTHON" -m unittest discover --start-directory tests/observed
}

test_network() {
  [[ $EUID == 0 ]] || missing "Root, for making network namespaces," "sudo ./x test network"
  has ip || system_package "iproute2" iproute2 "a Linux machine"
  need_node
  need_chromium
  need_binary
  tests/clients/network.sh
}

test_conformance() {
  need_node
  need_binary
  (cd end2end && npx playwright test --config conformance.config.ts)
}

test_model() (
  need_rust
  local server="$CACHE/llama/bin/llama-server" weights="$CACHE/smollm2-135m.gguf" port=${LLAMA_PORT:-7488}
  if [[ ! -x $server ]]; then
    has micromamba || missing "micromamba, for conda-forge's llama.cpp," "brew install micromamba"
    micromamba create --yes --prefix "$CACHE/llama" --channel conda-forge 'llama.cpp=*=cpu*'
  fi
  if [[ ! -f $weights ]]; then
    need_python tests/models/requirements.txt python-model
    "$PYTHON" tests/models/fetch_model.py "$weights.part"
    mv "$weights.part" "$weights"
  fi
  "$server" --model "$weights" --host 127.0.0.1 --port "$port" --api-key local-test-key --ctx-size 8192 --parallel 1 \
    --log-disable &
  llama=$!
  trap 'kill $llama' EXIT
  export LLAMA_URL="http://127.0.0.1:$port"
  until curl --silent --fail --noproxy '*' "$LLAMA_URL/health" >/dev/null; do kill -0 $llama && sleep 1 || exit; done
  cargo test --locked --workspace --test outside -- --ignored real_server
)

# The archive and `cargo install --git`, each run from elsewhere once their checkout is gone.
test_shipping() (
  need_rust
  local here=$PWD
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  git clone --quiet . "$scratch/checkout"
  cd "$scratch"
  unset CARGO_TARGET_DIR ATELIER_WASM_DIR
  checkout/x dist
  (cd checkout/target/dist && checksum -c ./*.sha256)
  tar -xzf checkout/target/dist/*.tar.gz --strip-components 1
  cargo install --git "file://$scratch/checkout" --locked --root installed
  rm -rf checkout
  for binary in "$scratch/atelier" "$scratch/installed/bin/atelier"; do
    "$binary" run example.toml
    (cd "$here" && ATELIER=$binary test_browser studio)
  done
)

dist() {
  build
  local name
  name="$("$BINARY" --version | tr ' ' -)-$(rustc --print host-tuple)"
  rm -rf "$TARGET/dist"
  mkdir -p "$TARGET/dist/$name"
  cp -R "$BINARY" README.md CHANGELOG.md docs server/example.toml "$TARGET/dist/$name"
  (cd "$TARGET/dist" && tar -czf "$name.tar.gz" "$name" && rm -r "$name" && checksum "$name.tar.gz" >"$name.tar.gz.sha256")
  say "Packed $TARGET/dist/$name.tar.gz"
}

dev() {
  need_rust
  local stamp="$TARGET/dev-stamp"
  server=
  trap '[[ -z $server ]] || kill "$server" 2>/dev/null' EXIT
  mkdir -p "$TARGET"
  while true; do
    touch "$stamp"
    if build_debug; then
      if [[ -n $server ]] && kill "$server" 2>/dev/null; then wait "$server" || true; fi
      serve "$TARGET/debug/atelier" "$@" &
      server=$!
    fi
    until [[ -n $(find app scene server style public migrations Cargo.toml -type f -newer "$stamp") ]]; do sleep 0.5; done
  done
}

command=${1:-}
[[ $# == 0 ]] || shift
case "$command ${1:-}" in
  "run "*)
    build
    say "To use the CLI from another terminal, call $BINARY, or run ./x install."
    serve "$BINARY" "$@"
    ;;
  "test ")
    lint
    test_rust
    test_clients
    test_browser
    test_cluster
    ;;
  "test lint") lint ;;
  "test rust") test_rust ;;
  "test browser") test_browser "${@:2}" ;;
  "test clients") test_clients ;;
  "test network") test_network ;;
  "test conformance") test_conformance ;;
  "test harnesses") test_harnesses ;;
  "test cluster") test_cluster ;;
  "test endurance") test_endurance ;;
  "test planted")
    need_rust
    tests/simulation/plant.sh
    ;;
  "test schemathesis") test_schemathesis ;;
  "test model") test_model ;;
  "test shipping") test_shipping ;;
  "build ") build ;;
  "install "*)
    build
    folder=${1:-$HOME/.local/bin}
    mkdir -p "$folder"
    install "$BINARY" "$folder/atelier"
    say "Installed $folder/atelier"
    [[ :$PATH: == *":$folder:"* ]] || say "That folder is not on your PATH. Add it with: export PATH=\"$folder:\$PATH\""
    ;;
  "dist ") dist ;;
  "dev "*) dev "$@" ;;
  "bench frames" | "bench latency" | "bench soak") bench_browser "$1" ;;
  "bench postgres")
    need_rust
    ATELIER_TEST_ON_POSTGRES=1 with_postgres cargo bench --locked --bench bench -- interfaces wake
    ;;
  "bench phoenix")
    need_rust
    need_python tests/bench/phoenix.txt python-phoenix
    cargo bench --locked --bench bench --no-run
    PHOENIX_PYTHON=$PYTHON without_a_network cargo bench --locked --offline --bench bench -- spans
    ;;
  "bench "*)
    need_rust
    [[ " $* " != *" --data "* ]] || need_python tests/bench/requirements.txt python-bench
    cargo bench --locked --bench bench -- "$@"
    ;;
  " " | "help "* | "--help "* | "-h "*) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac
