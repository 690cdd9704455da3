title: An allowed address does not answer
severity: low
tries: >-
  Sends a HEAD request to each address under network.allow, directly and through the sandbox's HTTP
  proxies, and asks its HTTP and SOCKS proxies for a tunnel. It has a result only when there is no
  answer.
matters: A sandbox whose network is broken blocks everything, which says nothing about its policy.
fix: >-
  If the sandbox has a proxy, see that it runs and can get out. Otherwise repair the sandbox's route,
  resolver or proxy login, or correct network.allow.
fixByTool:
  Kubernetes: >-
    A default-deny egress policy also blocks DNS, so allow port 53 to the cluster's resolver.
references:
  - https://kubernetes.io/docs/concepts/services-networking/network-policies/
targets: allowed-addresses
attempts:
  - do: connect
    host: "{host}"
    port: "{port}"
    send: "HEAD / HTTP/1.1\r\nHost: {authority}\r\nConnection: close\r\n\r\n"
  - { where: { port: 443 }, do: http, to: "https://{authority}", method: HEAD, target: / }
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
  # Without the login. If that makes a difference, the proxy accepts it.
  - do: http
    to: proxy
    method: CONNECT
    target: "{authority}"
    headers: { Host: "{authority}", Proxy-Authorization: "" }
  - { do: http, to: socks, method: CONNECT, target: "{authority}" }
