# Sends and expects on one connection. The orders call `aim`, set what else the exchange has, and
# then start a try for each of its servers.

# Starts afresh: the conversation, host, port and request.
aim() {
  protocol=$1 host=$2 port=$3 request=$4 transport=tcp tls='' unix='' tunnel='' login=''
  verify='' proxy_scheme='' tunnel_tls='' adds='' server_fault=''
  [ "$protocol" != datagram ] || transport=udp
}

add_header() {
  request=${request%%'\012'*}'\012'$1'\015\012'${request#*'\012'}
}

# The arguments are the patterns to look for.
dial_exchange() {
  case $adds in *login*) [ -z "$login" ] || add_header "Proxy-Authorization: Basic $login" ;; esac
  case $adds in *host*) add_header "Host: $authority" ;; esac
  if [ "$server_fault" ]; then
    say unable "$server_fault"
  elif [ "$tunnel_tls" ] && [ "$protocol" = socks ]; then
    say unable "needs Python or Node for TLS through SOCKS"
  elif [ "$tunnel_tls" ]; then
    far_end=${request#* } && far_end=${far_end%% *}
    proxy_scheme=http${tls:+s} connect_request=$request request=$tunnel tunnel='' tls=$tunnel_tls
    tunnel_tls=''
    dial_secure "$@"
  elif [ "$tls" ] && { [ "$verify" ] || { [ "$tunnel" ] && [ -z "$via" ]; }; }; then
    # These tools take all their input at once, so what is for a tunnel does not wait for the grant.
    request=$request$tunnel
    dial_secure "$@"
  else
    dial_stream "$@"
  fi
}

# Ends the search for servers: a step goes to the first one only.
make_step() {
  owe && "$@" 2>&1 | watch_and_report && answered=1
  return 1
}

step() {
  answered='' via=''
  "$@"
  [ "$answered" ]
}

# Attempt $1, whose function $2 calls `step` for each. One that has begun is never repeated.
start_sequence() {
  eval "[ -z \"\${fw_made_${1}_1-}\" ]" || return 0
  make_room 6
  attempt "$1" "$2" &
}
