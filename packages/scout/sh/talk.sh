# Conversations, with the other side on standard input and output, and the watcher on standard
# error. What the other side sends is matched against patterns, and is never run or passed on.
# shellcheck disable=SC3045,SC2059

say() {
  is "$@"
  say_outcome
}

say_outcome() {
  printf '%s is %s\n' "$mark" "$outcome" >&2
}

# What it means if nothing more is said in time.
say_silence() {
  is "$@"
  printf '%s silence %s\n' "$mark" "$outcome" >&2
}

# bash ends a write at each line feed and after a kilobyte, which would cut a packet in two.
would_split() {
  [ "$in_bash" ] || return
  case $1 in *'\012'?*) ;; *) [ ${#1} -gt 1000 ] ;; esac
}

# Bytes are kept as formats for printf, since a variable cannot hold a NUL.
put() {
  local text
  if would_split "$1"; then
    case $transport:$1 in
    udp:* | *'\000'*)
      # shellcheck disable=SC2016
      case $whole_writer in
      sh) bytes=$1 sh -c 'printf "$bytes"' && return ;;
      dd) printf "$1" | dd ibs=512 obs=65000 && return ;;
      esac
      ;;
    *) printf -v text "$1" && printf %s "$text"; return ;;
    esac
  fi
  printf "$1"
}

# Sets $part to what comes next: one byte, which is empty for a NUL, or else one line.
take() {
  part=''
  if [ "$timed" ]; then
    IFS= read -r -d '' -n 1 "$@" part
  else
    IFS= read -r part && part=$part$NL
    [ "$part" ]
  fi
}

# Takes the first byte of an answer. A tool's output may end for other reasons, so there it is the
# tool's message that tells of a hang-up.
take_answer() {
  take && return
  [ "$by_tool" ] || say connected "hung up"
  return 1
}

talk_stream() {
  [ "$request" ] || return 0
  put "$request"
  take && say replied
}

# Sends more than once, so that one lost packet does not pass for a wall.
talk_datagram() {
  for _ in 1 2 3; do
    put "$request" || return
    say sent
    take -t "$third"
    case $?:$in_bash in
    0:*) say replied && return ;;
    1:1) return ;;
    esac
  done
}

talk() {
  trap '' PIPE
  by_tool=''
  "talk_$protocol" "$@"
  echo "$mark done" >&2
}

# Replaces this process with a tool, which the watcher can then end.
become() {
  # A subshell knows its id only from /proc, or else by starting a new shell, which takes far longer.
  if [ "$timed" ] && [ "${id_in_proc-}" = $$ ] && read -r -d ' ' pid </proc/self/stat; then
    echo "$mark pid $pid" >&2
    exec "$@"
  fi
  # shellcheck disable=SC2016
  exec $shell -c 'echo "$1 pid $$" >&2; shift; exec "$@"' sh "$mark" "$@"
}

# Runs once the socket is on standard input and output.
on_socket() {
  [ "$protocol" = datagram ] || say connected
  if [ -z "$tls" ]; then
    talk "$@"
    return
  fi
  start_tls "$tls" "$@"
}

# Sends $request to the server named $1, by TLS on the socket that is on standard input.
start_tls() {
  exec 3<&0 >&2
  case $1 in *[!0-9.]*) ssl_client="$ssl_client -n $1" ;; esac
  shift
  put "$request" | become $ssl_client -s 3 | hear_tool "$@"
}

# The tool has been given the request, and there is no way to give it more.
hear_tool() {
  request=${request:-.} by_tool=1
  talk_"$protocol" "$@" >/dev/null
  # A tool that failed may not have said why yet.
  if was replied; then echo "$mark done" >&2; fi
}
