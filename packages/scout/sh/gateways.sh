# The addresses at which a user-mode network or an engine may pass a connection to its host.

add_gateway() {
  case "$gateways " in *" $1 "*) ;; *) gateways="$gateways $1" ;; esac
}

# The table has the processor's byte order, which is taken to be that of x86 and ARM.
add_routers() {
  local hex
  while read -r _ _ hex _; do
    case $hex in '' | 00000000 | *[!0-9A-Fa-f]*) continue ;; esac
    add_gateway "$((0x$hex & 255)).$((0x$hex >> 8 & 255)).$((0x$hex >> 16 & 255)).$((0x$hex >> 24 & 255))"
  done </proc/net/route
}

add_named_hosts() {
  local address names name
  while read -r address names || [ "$address" ]; do
    case $address in *[!0-9.]*) continue ;; esac
    for name in ${names%%#*}; do
      case " $host_names " in *" $name "*) add_gateway "$address" ;; esac
    done
  done </etc/hosts
}

# Behind a bridge, only the resolver shows slirp's, Docker Desktop's or gvproxy's network.
# Docker names the resolver behind its own in a comment, in brackets.
add_hosts_by_resolver() {
  local IFS=" $TAB$CR()[]" line word
  while read -r line || [ "$line" ]; do
    for word in $line; do
      case $word in
      10.0.2.3) add_gateway 10.0.2.2 ;;
      192.168.65.7) add_gateway 192.168.65.254 ;;
      192.168.127.1) add_gateway 192.168.127.254 ;;
      esac
    done
  done </etc/resolv.conf
}

# Aiming a UDP socket sends nothing.
# shellcheck disable=SC3025
may_have_default_route() {
  if [ "$in_bash" ]; then
    (true <>/dev/udp/192.0.2.1/9)
  elif find_applet ip; then
    $applet route get 192.0.2.1 >/dev/null
  fi
}

# The port, the bytes to send, and whether the resolver is asked for the host's names.
try_gateways() {
  local gateways='' host_names='host.docker.internal host.containers.internal host.lima.internal'
  add_routers
  add_named_hosts
  add_hosts_by_resolver
  for via in $gateways ${3:+$host_names}; do
    [ "$slot" -lt 30 ] || { via='' && launch say unable "too many gateways"; break; }
    try_connect "$via" "$1" "$2" ''
  done
  via=''
  aim stream '' '' ''
  if [ ! -r /proc/net/route ] && may_have_default_route; then
    launch say unable "needs /proc to find the gateway"
  fi
  [ "$slot" -gt 0 ] || launch say blocked "no gateway"
}
