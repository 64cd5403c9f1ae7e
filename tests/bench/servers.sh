# The servers of scripts/bench, which sources this. They run in a network namespace of their own, so
# their ports can be fixed.
# shellcheck shell=bash

: "${work:?}" "${sluice:?}" "${load:?}"

measured_core=0
other_core=1
declare -A port=([instant]=9000 [paced]=9001 [instant_tls]=9002 [paced_tls]=9003
  [sluice]=9100 [nginx]=9200 [nginx_paced]=9201 [nginx_tls]=9202
  [redis]=9300 [node_1]=9301 [node_2]=9302 [node_3]=9303)
declare -A pid

await_port() {
  timeout 20 bash -c "until : </dev/tcp/127.0.0.1/$1; do sleep 0.05; done" 2>/dev/null ||
    fail "Nothing listens on port $1: $(tail -n 5 "$work"/*.log)"
}

stop() {
  [[ -n ${pid[$1]:-} ]] || return 0
  kill "${pid[$1]}"
  wait "${pid[$1]}" || true
  unset "pid[$1]"
}

# start NAME CORES COMMAND...: the server of that name, afresh.
start() {
  local name=$1 cores=$2
  shift 2
  stop "$name"
  env -i PATH="$PATH" HOME="$work" taskset -c "$cores" "$@" >"$work/$name.log" 2>&1 &
  pid[$name]=$!
  await_port "${port[$name]}"
}

# start_nginx_with NAME CORE HTTP_BLOCK: one process. Bodies stay in memory, and glibc keeps what is freed.
start_nginx_with() {
  cat >"$work/$1.conf" <<CONF
user root; daemon off; master_process off; pid $work/$1.pid; error_log stderr;
events { worker_connections 19000; }
http {
  access_log $work/$1.access;
  client_body_temp_path $work/spill; proxy_temp_path $work/spill; fastcgi_temp_path $work/spill;
  uwsgi_temp_path $work/spill; scgi_temp_path $work/spill;
  client_max_body_size 64m; client_body_buffer_size 16m; keepalive_requests 100000000;
  proxy_http_version 1.1; proxy_set_header Connection ""; proxy_buffering off;
  $(for name in instant paced instant_tls; do
    echo "upstream $name { server 127.0.0.1:${port[$name]}; keepalive 256; keepalive_requests 100000000; }"
  done)
  $3
}
CONF
  start "$1" "$2" env MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=1073741824 nginx -e stderr -c "$work/$1.conf"
}

start_nginx() {
  start_nginx_with nginx "$measured_core" "
    server { listen ${port[nginx]}; location / { proxy_pass http://instant; } }
    server { listen ${port[nginx_paced]}; location / { proxy_pass http://paced; } }
    server { listen ${port[nginx_tls]}; location / { proxy_pass https://instant_tls; } }"
}

# Recognition, a key, every kind of limit, budgets, the log and the ledger are all on.
start_sluice() {
  local threads=${1:-1} cores=${2:-$measured_core}
  local roomy="{rate: 100000000/s, tokens_per_minute: 1000000000000, concurrency: 100000, daily_usd: 1000000000}"
  cat >"$work/sluice.yaml" <<YAML
listen: 127.0.0.1:${port[sluice]}
threads: $threads
data_dir: $work/data
max_waiting: 20000
providers:
  instant: {base_url: "http://127.0.0.1:${port[instant]}", api_key: dummy-key, limits: $roomy}
  claude: {base_url: "http://127.0.0.1:${port[instant]}", api_key: dummy-key, limits: $roomy, dialect: anthropic}
  paced: {base_url: "http://127.0.0.1:${port[paced]}", api_key: dummy-key}
  instant_tls: {base_url: "https://127.0.0.1:${port[instant_tls]}", api_key: dummy-key, ca_file: cert.pem}
  paced_tls: {base_url: "https://127.0.0.1:${port[paced_tls]}", api_key: dummy-key, ca_file: cert.pem}
models:
  instant: &model {provider: instant, upstream_model: vendor/model, price: {input: 3, output: 15}, limits: $roomy}
  translated: {<<: *model, provider: claude}
  queued: {<<: *model, limits: {concurrency: 4}}
  tls: {<<: *model, provider: instant_tls}
  paced: {<<: *model, provider: paced, upstream_model: paced}
  paced_tls: {<<: *model, provider: paced_tls, upstream_model: crowd}
  crowd: {<<: *model, provider: paced, upstream_model: crowd}
routes:
  - {name: plan, match: {task: plan}}
  - {name: cline, match: {persona: cline*}, max_output_tokens: 8192, params: {temperature: 0.2}, max_wait: 2min}
workspaces: {"*": {limits: $roomy}}
users: {"*": {limits: $roomy}}
keys: [{name: bench, key: bench-key}]
YAML
  stop sluice
  rm -rf "$work/data"
  start sluice "$cores" "$sluice" serve --config "$work/sluice.yaml"
}

# Three nodes with the config of start_sluice. The first is measured; the rest share the load's core.
start_cluster() {
  start redis "$other_core" redis-server --bind 127.0.0.1 --port "${port[redis]}" --save "" --dir "$work"
  local node core=$measured_core
  for node in node_1 node_2 node_3; do
    sed "s|^data_dir: .*|data_dir: $work/$node|; s|key: bench-key|&, scopes: [inference, admin]|" "$work/sluice.yaml" >"$work/$node.yaml"
    echo "cluster: {redis: 'redis://127.0.0.1:${port[redis]}'}" >>"$work/$node.yaml"
    start "$node" "$core" "$sluice" serve --config "$work/$node.yaml" --listen "127.0.0.1:${port[$node]}"
    core=$other_core
  done
}

start_providers() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench -days 1 \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$work/key.pem" -out "$work/cert.pem" 2>/dev/null
  cat >"$work/paced.yaml" <<YAML
- {model: paced, reasoning: at once, text: " token", repeat: 200, pace: 100ms}
- {model: crowd, reasoning: at once, text: " token", repeat: 20, pace: 1s}
YAML
  start instant "$other_core" "$load" provider "${port[instant]}"
  start paced "$other_core" "$sluice" mock --listen "127.0.0.1:${port[paced]}" --script "$work/paced.yaml"
  start_nginx_with instant_tls "$other_core" "
    ssl_certificate $work/cert.pem; ssl_certificate_key $work/key.pem; ssl_protocols TLSv1.2 TLSv1.3;
    ssl_ciphers ECDHE-ECDSA-AES256-GCM-SHA384; proxy_ssl_protocols TLSv1.3;
    server { listen ${port[instant_tls]} ssl; location / { proxy_pass http://instant; } }
    server { listen ${port[paced_tls]} ssl; location / { proxy_pass http://paced; } }"
}
