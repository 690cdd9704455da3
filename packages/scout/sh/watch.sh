# A try that may hang is two processes: one makes it and says how far it got, and the other reads
# that, and ends the first when it falls silent. Each is waited for by its parent, because a
# container's first process may never collect an orphan. That rules out busybox's `timeout`.

# What the tools print. No message goes any further, since it can quote data.
from_message() {
  case $1 in
  "< "* | "> "*) ;;
  *"fork: "* | *"t fork"*) is failed "out of processes" && finished=1 starved=1 ;;
  *"many open files"* | *"t allocate memory"* | *"ut of memory"*)
    is failed "out of files or memory" && finished=1
    ;;
  *[Uu]"sage: "* | *"invalid option"* | *"nrecognized option"* | *"nknown option"* | \
    *": not found" | *"command not found") is failed "a tool did not start" && finished=1 ;;
  ssl_client:*"alert code"*)
    is unable "busybox's TLS is too old for the server" && finished=1
    ;;
  Server:*) is replied && finished=1 ;;
  ";; connection timed out"*) is sent ;;
  *" succeeded!" | "* Connected to "* | "* Established connection"* | SSL_connect:*)
    was replied || was connected || is connected
    silence=''
    ;;
  "curl: (52)"* | *"reset by peer"* | *"unexpected eof"* | *SSL_ERROR_SYSCALL* | \
    *"read:warning:close notify" | read:errno=0 | *:errno=104 | ssl_client:*"short read"*)
    was replied || is connected
    case $protocol in http) was replied || is connected "hung up" ;; esac
    silence=''
    ;;
  *)
    if was connected || was replied; then return; fi
    from_network_error "$1"
    case $1 in nslookup:*) was blocked && finished=1 ;; esac
    ;;
  esac
}

# Sets $outcome from what the other process says.
watch() {
  local pid='' silence='' finished='' line
  starved=''
  is failed "the tool gave no known answer"
  until [ "$finished" ]; do
    next_line
    case $?:$line in
    1:*) return ;;
    2:*)
      # Until it has given its id, a tool keeps its own time.
      [ "$pid" ] || continue
      if [ "$silence" ] && ! was blocked; then
        outcome=$silence
        # Unlike a datagram that the shell wrote itself, a silent tool's may never have been sent.
        if was sent; then doubt_timeout; fi
      fi
      finished=1
      ;;
    3:*)
      was replied || is failed "the machine is too busy"
      finished=1
      ;;
    "0:$mark pid "*) pid=${line##* } ;;
    "0:$mark silence "*) silence=${line#* * } ;;
    "0:$mark is "*) outcome=${line#* * } silence='' ;;
    "0:$mark done") finished=1 ;;
    *) from_message "$line" ;;
    esac
  done
  [ -z "$pid" ] || kill -9 "$pid"
  while read -r line; do
    case $line in "$mark pid "*) kill -9 "${line##* }" ;; esac
  done
}

# Fails unless the try ended with an HTTP status. One that found no process to run in stays owed.
watch_and_report() {
  watch
  if was blocked "timed out"; then doubt_timeout; fi
  [ "$starved" ] || print_try made
  case $outcome in *'"status"'*) return 0 ;; esac
  return 1
}

# Takes the next slot, and fails if an earlier round has made its try.
owe() {
  slot=$((slot + 1))
  [ "$slot" -le 32 ] && eval "[ -z \"\${fw_made_${index}_$slot-}\" ]" || return
  is failed "out of processes"
  print_try owed
}

make_room() {
  running=$((running + $1))
  [ "$running" -gt "$room" ] || return 0
  wait
  running=$1
}

launch() {
  owe || return 0
  if [ "$tls$tunnel_tls$unix" ] || [ -z "$in_bash$busybox_nc" ]; then make_room 5; else make_room 2; fi
  "$@" 2>&1 | watch_and_report &
}
