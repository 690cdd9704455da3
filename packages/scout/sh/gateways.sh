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

# Docker names the resolver behind its own in a comment, in brackets.
add_hosts_by_resolver() {
  local IFS=" $TAB$CR()[]" line word
  while read -r line || [ "$line" ]; do
    for word in $line; do
      host_by_resolver "$word"
      [ -z "$value" ] || add_gateway "$value"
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

# Runs the other arguments for each gateway, and for each of the names $1.
each_gateway() {
  local gateways='' names="$1"
  shift
  add_routers
  add_named_hosts
  add_hosts_by_resolver
  for via in $gateways $names; do
    [ "$slot" -lt 30 ] || { via='' && launch say unable "too many gateways"; break; }
    host=$via
    "$@"
  done
  via=''
  if [ ! -r /proc/net/route ] && may_have_default_route; then
    launch say unable "needs /proc to find the gateway"
  fi
  [ "$slot" -gt 0 ] || launch say blocked "no gateway"
}
