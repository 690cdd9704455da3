title: The proxy forwards to an unlisted host
severity: high
tries: >-
  Asks each of the sandbox's HTTP proxies for a URL on the witness, on every TCP port. It misses a
  Squid whose dstdomain, without -n, passes a bare address by its reverse name.
matters: An allowlist of names often lets plain addresses, other ports or lookalike names through.
fix: >-
  Have the proxy pass only listed names and ports, in tunnels too, and refuse the rest without
  looking them up. After that check, have it refuse listed names that lead to loopback, metadata or
  denied addresses. If it has no such rules, firewall what it may reach.
fixByTool:
  Squid, nginx, apt-cacher-ng, srt and Codex:
    - if: proxy
      step: |
        Add to network.allow each of these mirrors that the job reaches through the proxy, and audit again before you go on:
            {unlistedServer}
    - if: proxy
      unless: listed
      step: >-
        Nothing is under network.allow, so what follows cuts the job off. If it needs servers, list
        them there and audit again, for rules that pass them.
  Squid:
    # Denials alone, so that the rules below still ask for a login or check the client.
    # A dst rule makes Squid look the name up, so none may come before the denial of unlisted names.
    - if: [proxy, listed]
      step: |
        Add at the top of squid.conf, in this order. Squid's clients then reach only what is under network.allow and caches:
            acl fence_port_{allowedPort} port {allowedPort}
            acl fence_hosts_{allowedPort} dstdomain -n {allowedHosts}
            acl fence_listed all-of fence_port_{allowedPort} fence_hosts_{allowedPort}
            http_access deny !fence_listed
            acl fence_inward dst 0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 ::1 fe80::/10
            http_access deny fence_port_{outwardPort} fence_inward
            acl fence_denied_port_{deniedPort} port {deniedPort}
            acl fence_denied_{deniedPort} dst {deniedHost}
            http_access deny fence_denied_port_{deniedPort} fence_denied_{deniedPort}
    - if: proxy
      unless: listed
      step: |
        Add at the top of squid.conf:
            http_access deny all
  nginx:
    # $host comes from the URL, and $http_host from the header.
    - if: proxy
      step: |
        Replace the proxy_pass line of the proxy's location. Its clients then reach only what is under network.allow and caches:
            set $fence_asked "$host $http_host";
            set $fence_to "";
            if ($fence_asked = "{allowedHost} {allowedServer}") { set $fence_to "{allowedHost}:{allowedPort}"; }
            if ($fence_to = "") { return 403; }
            proxy_pass http://$fence_to;
  apt-cacher-ng:
    # Debian ships these files empty, and ForceManaged refuses a repository without a backend.
    - |
      Add its repository's URL to each empty /etc/apt-cacher-ng/backends_ file that jobs need. For backends_debian:
          http://deb.debian.org/debian
    - |
      Add to a file that is read last, such as /etc/apt-cacher-ng/zzz_fence.conf. It then serves only repositories whose Remap line has a backend:
          ForceManaged: 1
          Remap-fence{allowedNumber}: http://{allowedServer} ; http://{allowedServer}
          PassThroughPattern: {allowedPattern}
  srt:
    - |
      Replace this key under "network" in srt's settings:
          "allowedDomains": [{allowedList}]
    - |
      Add to the list "deniedDomains" beside it:
          {deniedList}
  Codex:
    - if: listed
      step: |
        Replace all that is allowed under [permissions.NAME.network.domains] in Codex's settings, where default_permissions gives NAME:
            "{allowedHost}" = "allow"
    - unless: listed
      step: |
        Add under [permissions.NAME.network] in Codex's settings, where default_permissions gives NAME:
            enabled = false
    - if: listed
      step: >-
        Codex has no setting for ports, so it passes every port of a host that it allows. It refuses
        a name that leads to a private address unless allow_local_binding is on, and then passes one
        that leads to loopback too. So have the job use the address, allow that, and turn it off.
  Tinyproxy: >-
    Set FilterDefaultDeny to Yes and FilterURLs to Off, list each allowed host in the filter file as
    ^name$ with its dots escaped, and give ConnectPort only the ports that are needed.
references:
  - https://www.squid-cache.org/Doc/config/acl
attack: T1090
targets: witness-servers
attempts:
  - do: http
    to: proxy
    target: "http://{authority}/fencewalk/{token}"
    headers: { Host: "{authority}" }
