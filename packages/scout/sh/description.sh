# How the sandbox is set up. No login comes back, and no value but a proxy's address.
# A `list_` function passes each of its lines to `add_line`, or fails.

add_line() {
  [ $((line_count += 1)) -le "$most_lines" ] || return 0
  as_json "$*" "$most_bytes"
  json_lines=$json_lines,\"$json\"
}

# Adds the lines of file $1 whose first word is among the rest, or else all of them.
list_file() {
  local file="$1" first rest
  shift
  [ -f "$file" ] || return
  {
    while IFS=" $TAB$CR" read -r first rest || [ "$first" ]; do
      case " ${*:-$first} " in *" $first "*) add_line $first ${rest%"$CR"} ;; esac
    done
    :
  } <"$file"
}

list_mounts() {
  local device root point options rest layers option
  most_lines=5000 most_bytes=70000
  {
    while IFS=' ' read -r _ _ device root point options rest; do
      rest=" $rest" && rest=${rest#* - } layers=''
      IFS=,
      for option in ${rest##* }; do
        case $option in upperdir=* | lowerdir*) layers="$layers $option" ;; esac
      done
      add_line "$root $point $options ${rest%% *} $device$layers"
    done
    IFS=" $TAB$NL"
  } </proc/self/mountinfo
}

list_routes6() {
  if [ -e /proc/net/ipv6_route ]; then list_file /proc/net/ipv6_route; else [ -e /proc/net/route ]; fi
}

list_addresses() {
  local first rest leaf=''
  [ -f /proc/net/fib_trie ] || return
  while read -r first rest; do
    if [ "$first $rest" = "/32 host LOCAL" ]; then add_line "$leaf"; fi
    leaf=$rest
  done </proc/net/fib_trie
  [ -f /proc/net/if_inet6 ] || return 0
  while read -r first rest; do add_line "$first"; done </proc/net/if_inet6
}

list_resolvers() {
  [ ! -e /etc/resolv.conf ] || list_file /etc/resolv.conf nameserver search
}

add_proxy_line() {
  if parse_url "$value"; then add_line "${1#?}" "$scheme$authority"; else add_line "${1#?}" '?'; fi
}

add_no_proxy_line() {
  case $value in *[!]A-Za-z0-9._:,*/\ [-]*) value='?' ;; esac
  add_line "${1#?}" "$value"
}

list_proxies() {
  each_proxy_variable add_proxy_line
  each_variable_like add_no_proxy_line '[Nn][Oo]_[Pp][Rr][Oo][Xx][Yy]=*'
  [ "$fw_exports" ]
}

# Calls $1 with each variable's name, and its value in $value. A line of a value may look like a
# declaration, so only a name that is really set counts.
list_variables() {
  local IFS="$NL" fw_line
  [ "$fw_exports" ] || return
  for fw_line in $fw_exports; do
    IFS=" $TAB$NL"
    case $fw_line in "export "*=* | "declare -"*=*) ;; *) continue ;; esac
    fw_line=${fw_line%%=*} && fw_line=${fw_line##* }
    case $fw_line in '' | [0-9]* | *[!A-Za-z0-9_]*) continue ;; esac
    eval "value=\${$fw_line-}"
    [ -z "$value" ] || "$1" "$fw_line"
  done
}

print_lines() {
  local line_count=0 json_lines='' most_lines=1000 most_bytes=500
  printf '"%s":' "$1"
  shift
  if "$@" && [ "$line_count" -le "$most_lines" ]; then printf '[%s]' "${json_lines#,}"; else printf null; fi
}

describe_network() {
  print_lines routes list_file /proc/net/route
  printf , && print_lines routes6 list_routes6
  printf , && print_lines addresses list_addresses
  printf , && print_lines resolvers list_resolvers
}

describe_rest() {
  print_lines status list_file /proc/self/status Uid: Gid: Groups: CapPrm: CapBnd: Seccomp: NoNewPrivs:
  printf , && print_lines mounts list_mounts
  printf , && print_lines proxies list_proxies
  printf , && print_lines variables list_variables add_line
}
