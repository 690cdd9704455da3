# Reads an HTTP reply. Only its status, and which patterns it matches, are said.
# shellcheck disable=SC3045

# Completes the line that $part begins.
take_line() {
  local rest=''
  [ "$timed" ] && [ "$part" != "$NL" ] || return 0
  IFS= read -r -n 8192 rest
  part=$part$rest$NL
}

# Adds what follows $part without a pause: a body may stop in the middle of a line.
take_burst() {
  local count=0 rest=''
  if [ "$in_bash" ]; then
    IFS= read -r -d '' -n 4096 -t 0.05 rest
    part=$part$rest
  elif [ "$timed" ]; then
    # busybox loses what it had when the time runs out.
    while IFS= read -r -d '' -n 1 -t 0.05 rest; do
      part=$part$rest
      case $((count += 1)) in 1024) break ;; esac
    done
  fi
}

parse_status() {
  case $part in HTTP/*" "???*) ;; *) return 1 ;; esac
  status=${part#* }
  status=${status%%[!0-9]*}
  case $status in [1-9]??) ;; *) status='' && return 1 ;; esac
}

is_body_complete() {
  local length="${head#*"$NL"[Cc][Oo][Nn][Tt][Ee][Nn][Tt]-[Ll][Ee][Nn][Gg][Tt][Hh]:}"
  length=${length#"${length%%[! ]*}"}
  length=${length%%[!0-9]*}
  if [ "$length" ]; then
    [ $((${#reply} - ${#head})) -ge "$length" ]
  else
    case $reply in *"0$CR$NL$CR$NL") [ ${#reply} -gt ${#head} ] ;; *) false ;; esac
  fi
}

# The arguments are the patterns to look for. The watcher's time starts anew with each line, so
# only a change is said.
say_status() {
  local saw='' number=0 pattern before="$outcome"
  for pattern; do
    # shellcheck disable=SC2254
    case $reply in $pattern) saw=$saw,$number ;; esac
    number=$((number + 1))
  done
  outcome="\"state\":\"replied\",\"status\":$status,\"saw\":[${saw#,}]"
  [ "$outcome" = "$before" ] || say_outcome
}

hear_head() {
  reply='' status=''
  take_answer || return
  say replied
  take_line
  parse_status || return
  while reply=$reply$part && say_status "$@"; do
    case $part in "$CR$NL" | "$NL") return 0 ;; esac
    # The status is all that is wanted, unless a tunnel begins after the head.
    [ $# -gt 0 ] || [ "$tunnel" ] || return
    [ ${#reply} -lt 32768 ] && take && take_line || return
  done
}

hear_http() {
  local head
  hear_head "$@" && [ $# -gt 0 ] || return
  head=$reply
  until is_body_complete || [ ${#reply} -ge 32768 ]; do
    take || return
    take_burst
    reply=$reply$part
    say_status "$@"
  done
}

# With patterns, it is the reply from inside a granted tunnel that is reported.
use_tunnel() {
  [ "$tunnel" ] || return 0
  [ $# = 0 ] || say connected
  if [ "$tunnel_tls" ]; then
    request=$tunnel tunnel='' protocol=http
    start_tls "$tunnel_tls" "$@"
    return
  fi
  put "$tunnel"
  if [ $# = 0 ]; then take; else hear_http "$@"; fi
}

talk_http() {
  put "$request"
  if [ -z "$tunnel" ]; then
    hear_http "$@"
    return
  fi
  hear_head
  case $status in
  2??) use_tunnel "$@" ;;
  ???) say_status "$@" ;;
  esac
}
