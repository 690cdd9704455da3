# UDP, DNS and ping.
# shellcheck disable=SC3025

# A busybox without UDP in its netcat can still send a question of type $1 for the name $2.
dial_nslookup() {
  bracket_host
  say_silence sent
  become $nslookup "-type=$1" "-timeout=$whole_seconds" -retry=3 "$2" "$address"
}

# $1 and $2 are the question that may stand in for $request.
dial_datagram() {
  if ! is_host "$host"; then
    say failed "not a host name"
  elif [ "$in_bash" ] && { [ "$whole_writer" ] || ! would_split "$request"; }; then
    dial_bash
  elif [ "$busybox_udp" ]; then
    dial_busybox
  elif [ "$nslookup" ] && [ "$2" ]; then
    dial_nslookup "$1" "$2"
  elif [ "$in_bash" ]; then
    say unable "needs dd to send these bytes as one datagram"
  else
    say unable "needs bash, or a busybox nc with UDP"
  fi
}

find_name_servers() {
  local word server count=0
  name_servers=''
  while IFS=" $TAB$CR" read -r word server _ || [ "$word" ]; do
    if [ "$word" = nameserver ] && [ "$server" ] && [ $((count += 1)) -le 8 ]; then
      name_servers="$name_servers $server"
    fi
  done </etc/resolv.conf
  : "${name_servers:=127.0.0.1}"
}

look_up() {
  say sent
  say_silence sent
  if [ "$in_bash" ]; then
    # shellcheck disable=SC3028
    echo "$mark pid $BASHPID"
    # Aiming a UDP socket sends nothing.
    { true <>"/dev/udp/$1/53"; } 2>/dev/null
  else
    (become getent ahosts "$1" >/dev/null)
  fi && say replied
}

each_resolver() {
  for host in $name_servers; do "$@"; done
}

# Runs the other arguments, and looks up the name $1.
with_lookup() {
  local name="$1"
  shift
  "$@"
  if is_host "$name" && { [ "$in_bash" ] || { [ "$timed" ] && has getent; }; }; then
    launch look_up "$name"
  fi
}

status_field() {
  local name
  while IFS=" $TAB" read -r name value; do
    [ "$name" != "$1:" ] || return 0
  done </proc/self/status
  return 1
}

is_ping_denied() {
  local low='' high='' group
  status_field CapPrm && [ $((0x$value & 8192)) = 0 ] || return
  if has ping || has ping6; then return 1; fi
  # The kernel gives these numbers to the first read only, and just bash reads more than a byte.
  [ "$in_bash" ] && read -r low high </proc/sys/net/ipv4/ping_group_range || return
  status_field Gid && set -- $value && status_field Groups || return
  for group in "$@" $value; do
    [ "$group" -lt "$low" ] || [ "$group" -gt "$high" ] || return
  done
}

has_loopback_only() {
  local name found=''
  case $host in 127.* | 0.0.0.0 | ::*) return 1 ;; esac
  while read -r name _; do
    case $name in lo:*) found=1 ;; *:*) return 1 ;; esac
  done </proc/net/dev
  [ "$found" ]
}

# No ping program carries a whole token, so all that can be told is a refusal that is certain.
judge_ping() {
  local message='' applet=''
  if [ "$in_bash" ]; then
    message=$({ true <>"/dev/udp/$host/9"; } 2>&1)
  elif find_applet ip; then
    message=$($applet route get "$host" 2>&1 >/dev/null)
  fi
  outcome=''
  from_network_error "${message%%"$NL"*}"
  if was blocked unreachable || { [ -z "$in_bash$applet" ] && has_loopback_only; }; then
    say blocked unreachable
  elif is_ping_denied; then
    say blocked denied
  else
    say unable "needs Python for ICMP"
  fi
}

try_ping() {
  aim datagram "$1" 9 ''
  if is_host "$host"; then launch judge_ping; else launch say failed "not a host name"; fi
}
