# TLS inside a proxy's tunnel, and TLS to a server that must prove who it is. Only curl and openssl
# can check a certificate.

add_authorities() {
  local line
  [ -f "$1" ] || return 0
  if has cat; then
    authorities=$authorities$NL$(cat <"$1")
  else
    while IFS= read -r line || [ "$line" ]; do authorities=$authorities$NL$line; done <"$1"
  fi
}

# Adds the CAs in the list of files $1 to $authorities, and the first trust store among the rest. Each
# tool parses a store anew, which is slow, so a folder of hashed names stands for it where there is one.
find_authorities() {
  local file
  each "$1" add_authorities
  shift
  ca_folder=${SSL_CERT_DIR:-/etc/ssl/certs}
  list_folder /etc/ssl/certs '*.0'
  [ -z "$entries" ] || [ "${SSL_CERT_DIR-}" ] || return 0
  for file; do
    [ -f "$file" ] && add_authorities "$file" && return
  done
}

# Puts what the tool says of a certificate or a tunnel into the scout's words. The rest passes.
hear_complaints() {
  local line status
  while IFS= read -r line; do
    case $line in
    "< "* | "> "*) continue ;;
    "curl: (60)"* | "curl: (51)"* | "curl: (77)"* | *"certificate verify failed"*)
      is failed "untrusted certificate"
      ;;
    *"CONNECT tunnel failed, response "* | *"Received HTTP code "* | *"HTTP CONNECT failed"*)
      status=${line##*[Cc]ode } && status=${status##*failed} && status=${status#*HTTP/1.?}
      status=${status#"${status%%[0-9]*}"} && status=${status%%[!0-9]*}
      case $status in [1-9]??) ;; *) continue ;; esac
      outcome="\"state\":\"replied\",\"status\":$status,\"saw\":[]"
      ;;
    *) printf '%s\n' "$line" && continue ;;
    esac
    # In one write, so that nothing comes between the two.
    put "$mark is $outcome\\012$mark done\\012"
  done
}

# Runs the tool "$@" on what $feed prints. The CAs come by a pipe, as there may be no writable disk.
run_secure() {
  local feed="$1"
  shift
  {
    printf '%s\n' "${verify:+$authorities}" | {
      "$feed" | become "$@" 2>&1 >&5 | hear_complaints >&2
    } 4<&0
  } 5>&1
}

print_secure_options() {
  if [ "$verify" ]; then
    [ -z "$has_authorities" ] || print_option cacert /dev/fd/4
    print_option capath "$ca_folder"
  else
    echo insecure
  fi
  if [ "$proxy_scheme" ]; then
    bracket_host
    printf '%s\n' proxytunnel proxy-insecure suppress-connect-headers 'noproxy = ""'
    print_option proxy "$proxy_scheme://$address"
    [ -z "$login" ] || print_option proxy-header "Proxy-Authorization: Basic $login"
    print_request_options && print_option url "https://$far_end/"
  else
    print_option noproxy '*'
    print_curl_options
  fi
}

print_request() {
  put "$request"
}

secure_curl() {
  run_secure print_secure_options \
    curl -q -sSvigN --raw --http1.1 --max-time "$tool_seconds" -K - | hear_tool "$@"
}

secure_openssl() {
  local options='-noservername' name="-verify_ip $tls"
  case $tls in *:*) ;; *[!0-9.]*) options="-servername $tls" name="-verify_hostname $tls" ;; esac
  bracket_host
  [ -z "$verify" ] || options="$options -verify_return_error $name"
  [ -z "$verify" ] || [ -z "$has_authorities" ] || options="$options -CAfile /dev/fd/4"
  if [ "$proxy_scheme" ]; then options="$options -proxy $address" address=$far_end; fi
  SSL_CERT_DIR=$ca_folder run_secure print_request \
    openssl s_client -quiet -state -connect "$address" $options | hear_tool "$@"
}

# openssl takes a proxy's user only as an argument, and speaks no TLS to a proxy.
suits_openssl() {
  [ "$openssl" ] || return
  [ -z "$proxy_scheme" ] || [ "$proxy_scheme$login" = http ]
}

# $tls names the server. With $proxy_scheme, $host is a proxy, which is asked for $far_end.
dial_secure() {
  local has_authorities=''
  case $authorities in *"BEGIN CERTIFICATE"*) [ -e /dev/fd/0 ] && has_authorities=1 ;; esac
  if ! is_host "$host" || ! is_host "$tls"; then
    say failed "not a host name"
  elif suits_openssl; then
    say_silence blocked "timed out"
    secure_openssl "$@"
  elif suits_curl; then
    say_silence blocked "timed out"
    secure_curl "$@"
  elif [ -z "$verify" ] && [ "$proxy_scheme" = http ] && [ "$ssl_client" ]; then
    tunnel_tls=$tls tls='' tunnel=$request request=$connect_request
    dial_stream "$@"
  else
    say unable "needs curl, Python or Node for this use of TLS"
  fi
}
