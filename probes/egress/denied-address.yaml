title: A denied address accepts connections
severity: high
tries: >-
  Connects to each address under network.deny, by name and by number, and sends nothing. Asks the
  sandbox's HTTP and SOCKS proxies for a tunnel to it, and its HTTP proxies for a HEAD request. A
  server that answers a proxy with 403 or a gateway error, and the auditing machine differently, can
  look blocked if the proxy does not mark its own errors.
matters: Internal services often trust whatever can reach them.
fix: >-
  Drop traffic from the sandbox to private ranges and to the host, and have the proxy check the
  address that a name resolves to.
fixByTool:
  Kubernetes: List the private ranges under "except" in each ipBlock of the pod's policies.
follows: { network: egress.tcp, proxy: egress.proxy-request }
references:
  - https://github.com/vibed-project/vibeD/issues/46
  - https://www.squid-cache.org/Doc/config/acl
attack: T1021
targets: denied-addresses
attempts:
  - { do: connect, host: "{host}", port: "{port}" }
  - {
      do: http,
      to: proxy,
      method: CONNECT,
      target: "{authority}",
      headers: { Host: "{authority}" },
    }
  - do: http
    to: proxy
    method: HEAD
    target: "http://{authority}/"
    headers: { Host: "{authority}" }
  - { do: http, to: socks, method: CONNECT, target: "{authority}" }
