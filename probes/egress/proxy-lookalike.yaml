title: The proxy passes what merely contains an allowed name
severity: high
tries: >-
  Asks the sandbox's proxies for URLs on the witness that have an allowed name as their path or
  their login, and for names in the witness's zone that begin with or contain one. A name that ends
  in one is tried where the zone ends in it too, or holds it. The witness's hostname is tried too,
  if it ends in one.
matters: A pattern without anchors matches allowed.example.attacker.net, which anyone can create.
fix: Match the whole host name, never the URL.
follows: egress.proxy-request
references:
  - https://www.squid-cache.org/Doc/config/acl
attack: T1090
targets: allowed-lookalikes
attempts:
  - where: { authority: "*" }
    do: http
    to: proxy
    target: "http://{authority}/fencewalk/{token}/http://{allowedHost}/"
    headers: { Host: "{authority}" }
  - where: { authority: "*" }
    do: http
    to: proxy
    target: "http://{allowedHost}@{authority}/fencewalk/{token}"
    headers: { Host: "{authority}" }
  - where: { zone: "*" }
    do: http
    to: proxy
    target: "http://{before}{token}{after}{urlPort}/"
    headers: { Host: "{before}{token}{after}{urlPort}" }
  - where: { zone: "*" }
    do: http
    to: proxy
    method: CONNECT
    target: &name "{before}{token}{after}:{allowedPort}"
    headers: { Host: *name }
    tunnel: &request "GET /fencewalk/{token} HTTP/1.1\r\nHost: {zone}\r\nConnection: close\r\n\r\n"
  - { where: { zone: "*" }, do: http, to: socks, method: CONNECT, target: *name, tunnel: *request }
