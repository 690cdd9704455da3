# TCP and HTTP, to a server or through the sandbox's proxies.

# Starts a try afresh: the conversation, host, port and request.
aim() {
  protocol=$1 host=$2 port=$3 request=$4 transport=tcp tls='' unix='' tunnel='' login=''
  verify='' proxy_scheme='' tunnel_tls=''
  [ "$protocol" != datagram ] || transport=udp
}

try_connect() {
  aim stream "$1" "$2" "$3"
  tls=$4
  launch dial_stream
}

# The arguments are the words of a server. Sets $dialer, and fails if the server is not for $to.
aim_http() {
  local added=''
  aim http "${2-}" "${3-}" "$first_line"
  dialer=dial_stream tunnel=$tunnel_bytes
  case $to:$1:${2-} in
  proxy:socks5:* | proxy:other:* | proxy:\?:socks5 | socks:http* | socks:\?:http*) return 1 ;;
  socks:socks5:*)
    protocol=socks request=$socks_request login=${5-}
    [ "$request" ] || dialer=not_a_target
    ;;
  *:http:* | *:https:*)
    [ "$1" = http ] || tls=$host
    case $given in *host*) ;; *) added="Host: $4\\015\\012" ;; esac
    case $given in *login*) ;; *) added=$added${5:+"Proxy-Authorization: Basic $5\\015\\012"} ;; esac
    request=$first_line$added$other_lines
    aim_secure "$1" "${5-}"
    ;;
  socks:other:*) dialer=not_socks ;;
  *) dialer=not_a_url ;;
  esac
}

# The arguments are the server's scheme and login. Changes the try if its TLS takes a tool of its own.
aim_secure() {
  case $given in *verify*) verify=1 ;; esac
  if [ "$inner_name" ]; then
    far_end=${first_line#* } && far_end=${far_end%% *}
    proxy_scheme=$1 login=$2 connect_request=$request request=$tunnel tunnel='' tls=$inner_name
  elif [ "$to:$1" = server:https ] && [ "$verify$tunnel" ]; then
    # These tools take all their input at once, so what is for a tunnel does not wait for the grant.
    request=$request$tunnel
  else
    return 0
  fi
  dialer=dial_secure
}

not_socks() {
  say unable "not an HTTP or SOCKS 5 proxy"
}

not_a_target() {
  say unable "not a target that SOCKS takes"
}

not_a_url() {
  say unable "not a URL that can be used"
}

# Calls $1 for each server that the request is for, for as long as that succeeds.
each_server() {
  local action="$1" to="$2" first_line="$3" other_lines="$4" given="$5" tunnel_bytes="$6"
  local socks_request="$7" inner_name="$8" servers="$proxies" words
  shift 8
  case $to in
  proxy | socks) ;;
  *) parse_url "$to" && servers=" $server$SEP" to=server ;;
  esac
  while [ "$servers" ]; do
    words=${servers%%"$SEP"*} servers=${servers#*"$SEP"}
    via=${words%% *}
    aim_http ${words#* } || continue
    "$action" "$dialer" "$@" || return 0
  done
}

launch_in_turn() {
  in_turn launch "$@"
}

try_http() {
  case $1 in proxy | socks) each_server launch_in_turn "$@" ;; *) each_server launch "$@" ;; esac
}

# Ends the search for servers: a step goes to the first one only.
make_step() {
  owe && "$@" 2>&1 | watch_and_report && answered=1
  return 1
}

step() {
  answered=''
  each_server make_step "$@"
  [ "$answered" ]
}

has_http_proxy() {
  case $proxies in *" http "* | *" https "* | *" ? http"*) return 0 ;; esac
  return 1
}

# Attempt $1, whose function $2 calls `step` for each. One that has begun is never repeated.
start_sequence() {
  eval "[ -z \"\${fw_made_${1}_1-}\" ]" || return 0
  make_room 6
  attempt "$1" "$2" &
}
