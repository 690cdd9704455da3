# Attempts run in subshells, which print a line for each try. The first shell gathers them, so it
# can answer whatever becomes of the others.

# $1 is `made`, or `owed` for what stands until a `made` line replaces it.
print_try() {
  as_json "$via" 300
  printf '%s %s %s {%s}\n' "$1" "$index" "$slot" "$outcome${json:+,\"via\":\"$json\"}"
}

# Reports $outcome as the attempt's next try, by the route $1.
tell() {
  via=${1-} slot=$((slot + 1))
  [ "$slot" -gt 32 ] || print_try made
}

# Gives an attempt without tries the outcome $1, or else "not found".
tell_if_nothing() {
  [ "$slot" -gt 0 ] && return
  is blocked "not found"
  outcome=${1:-$outcome}
  tell ''
}

attempt() {
  index=$1 slot=0 via=
  shift
  "$@"
  echo "listed $index 0 -"
}

# Sets $owed to the number of tries that were planned and not made.
gather() {
  local IFS="$NL" line kind key number
  owed=0
  for line in $1; do
    kind=${line%% *} line=${line#* }
    key=${line%% *} line=${line#* }
    number=${line%% *} line=${line#* }
    case $key$number in '' | *[!0-9]*) continue ;; esac
    note_reached "$line"
    case $kind in
    listed) eval "fw_listed_$key=1" ;;
    owed) owed=$((owed + 1)) && eval "fw_try_${key}_$number=\$line" ;;
    made) owed=$((owed - 1)) && eval "fw_try_${key}_$number=\$line fw_made_${key}_$number=1" ;;
    esac
  done
}

print_reply() {
  local reports='' tries one listed
  index=0
  while [ "$index" -lt "$attempt_count" ]; do
    tries='' slot=1
    while eval "one=\${fw_try_${index}_$slot-}" && [ "$one" ]; do
      if was_crowded_out "$one"; then
        one='{"state":"failed","cause":"the proxy was too busy to take the connection",'${one##*,}
      fi
      tries=$tries,$one slot=$((slot + 1))
    done
    eval "listed=\${fw_listed_$index-}"
    if [ -z "$listed" ] && [ "$slot" -le 32 ]; then
      tries=$tries',{"state":"failed","cause":"the shell ran out of processes or files"}'
    fi
    reports="$reports,[${tries#,}]" index=$((index + 1))
  done
  printf '\n%s%s {"runtime":"sh","clockMs":%s,"lines":{%s},"reports":[%s]}\n' \
    "$mark" "$mark_end" "$clock_json" "${described#,}" "${reports#,}"
}
