# Reaches $host and $port, or the socket $unix, with the best tool there is, and holds the
# conversation $protocol. The arguments are the patterns to look for.

# A name must not pass for an option, or for more of a /dev/tcp path.
is_host() {
  case $1 in '' | -* | *[!A-Za-z0-9._:%-]*) return 1 ;; esac
}

bracket_host() {
  case $host in *:*) address="[$host]:$port" ;; *) address=$host:$port ;; esac
}

dial_bash() {
  # shellcheck disable=SC3028
  echo "$mark pid $BASHPID"
  say_silence blocked "timed out"
  on_socket "$@" <>"/dev/$transport/$host/$port" >&0
}

# This netcat hands the socket to a shell that runs our own fixed code. The request goes by the
# environment, which other users cannot read as they can arguments.
dial_busybox() {
  local options="-w $tool_seconds"
  in_bash=''
  [ "$transport" = tcp ] || options="-u $options"
  export conversations mark protocol transport request tunnel login tls tunnel_tls ssl_client shell timed third
  export in_bash NL CR socks_table
  say_silence blocked "timed out"
  # shellcheck disable=SC2016
  become $busybox_nc $options "$host" $port -e $shell -c \
    'set -f; eval "$conversations"; on_socket "$@"' sh "$@"
}

dial_openssl() {
  local name='-noservername'
  case $tls in *:*) ;; *[!0-9.]*) name="-servername $tls" ;; esac
  bracket_host
  say_silence blocked "timed out"
  put "$request" | become openssl s_client -quiet -state -connect "$address" $name | hear_tool "$@"
}

dial_netcat() {
  local options="-v -w $tool_seconds"
  [ "$request" ] || options="-z $options"
  say_silence blocked "timed out"
  put "$request" | become nc $options "$host" "$port" | hear_tool "$@"
}

dial_stream() {
  local one_way=1
  [ "$protocol" != socks ] && [ -z "$tunnel" ] || one_way=''
  if ! is_host "$host" || ! is_host "${tls:-none}"; then
    say failed "not a host name"
  elif [ "$tls" ]; then
    dial_tls "$@"
  elif [ "$in_bash" ]; then
    dial_bash "$@"
  elif [ "$busybox_nc" ]; then
    dial_busybox "$@"
  elif [ "$one_way" ] && [ "$openbsd_nc" ]; then
    dial_netcat "$@"
  elif [ "$one_way" ] && suits_curl; then
    dial_curl "$@"
  else
    say unable "needs bash or busybox"
  fi
}

dial_tls() {
  if [ -z "$one_way" ]; then
    say unable "needs Python or Node for a tunnel inside TLS"
  elif [ "$openssl" ]; then
    dial_openssl "$@"
  elif suits_curl; then
    dial_curl "$@"
  elif [ "$ssl_client" ] && [ "$in_bash" ]; then
    dial_bash "$@"
  elif [ "$ssl_client" ] && [ "$busybox_nc" ]; then
    dial_busybox "$@"
  else
    say unable "needs openssl, curl or ssl_client for TLS"
  fi
}
