#!/usr/bin/env bash
# Fuzzes one target, starting from the fixtures' commands. Needs cargo-fuzz. No input is ever run.
#   fuzz/run.sh parser|replay|payload|powershell|cmd [SECONDS]
set -euo pipefail
cd "$(dirname "$0")"
target=${1:?name a target: parser, replay, payload, powershell or cmd}
corpus=corpus/$target
mkdir -p "$corpus"

case $target in
  powershell | cmd) cases=("../tests/windows/$target.txt") ;;
  *) cases=(../sandbox-fixtures/*/*.txt) ;;
esac
count=0
while IFS= read -r command; do
  count=$((count + 1))
  if [ "$target" = payload ]; then
    command=${command//\\/\\\\}
    printf '{"hook_event_name":"PreToolUse","cwd":"/a","tool_name":"Bash","tool_input":{"command":"%s"}}' "${command//\"/\\\"}"
  else
    command=${command//⇥/$'\t'}
    printf %s "${command//⏎/$'\n'}"
  fi > "$corpus/seed-$count"
done < <(sed -n 's/^[^|#]* | //p' "${cases[@]}")

# The words of the source that reads the input get the fuzzer into each program's and host's branches.
case $target in
  payload) sources=(../src/hosts ../src/replay/programs/patch.rs ../src/store/log/redact.rs) ;;
  parser) sources=(../src/replay/bash/syntax) ;;
  powershell | cmd) sources=("../src/replay/$target" ../src/replay/programs/windows) ;;
  *) sources=(../src/replay/programs ../src/replay/bash) ;;
esac
grep -rhoE '"[^"\\]{1,300}"' "${sources[@]}" | tr -s '" ,' '\n' | LC_ALL=C grep -E '^[!-~]{2,24}$' | sort -u | sed 's/.*/"&"/' > "$corpus.dict"

# The limits are those that the hook promises, with room for instrumented code, which is about six times slower.
exec cargo fuzz run --sanitizer none "$target" "$corpus" -- -dict="$corpus.dict" -max_total_time="${2:-1200}" \
  -max_len=2048 -len_control=10 -timeout=20 -rss_limit_mb=1024 -malloc_limit_mb=256 -print_final_stats=1
