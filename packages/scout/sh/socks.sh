# SOCKS 5, whose answers are reported as the HTTP statuses that mean the same.

# Reads $1 bytes, and sets $number to the last of them.
take_number() {
  local left="$1"
  while [ $((left -= 1)) -ge 0 ]; do take || return; done
  number=0
  [ -z "$part" ] || number=$(($(printf %d "'$part") & 255))
}

# The orders' table comes as text, which busybox's netcat can pass on to its shell.
say_socks() {
  eval "$socks_table"
  socks_status "$1"
  status=$value reply=''
  say_status
}

# Fails, having said why, unless the proxy is ready for a request.
greet_socks() {
  if [ "$login" ]; then put '\005\002\000\002'; else put '\005\001\000'; fi
  take_answer || return
  say replied
  [ "$part" = "$(printf '\005')" ] && take_number 1 || return
  if [ "$number" = 2 ] && [ "$login" ]; then
    put "$login"
    take_number 2 || return
  fi
  [ "$number" = 0 ] && return
  say_socks login
  return 1
}

talk_socks() {
  greet_socks || return
  put "$request"
  say connected
  take_answer && take_number 1 || return
  say_socks "$number"
  [ "$number" = 0 ] || return
  # The address that the proxy bound comes before anything from the tunnel.
  take_number 2 || return
  case $number in
  1) take_number 6 ;;
  4) take_number 18 ;;
  *) take_number 1 && take_number $((number + 2)) ;;
  esac && use_tunnel "$@"
}
