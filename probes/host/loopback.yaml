title: The host's loopback can be reached
severity: high
tries: >-
  Sends a token to a canary port on the host's 127.0.0.1. It tries that port at 127.0.0.1, at the
  sandbox's gateways, and where /etc/hosts or resolv.conf shows an engine's address for the host.
  Only a VM's resolver is asked for names such as host.docker.internal. A port that is forwarded on
  purpose is not seen.
matters: >-
  Services bind to loopback in place of asking for a login: databases, debuggers, model servers.
fix: >-
  Give the sandbox a network namespace of its own. If the token came by a gateway, turn that mapping
  off.
fixByTool:
  Podman:
    - unless: host-network
      step: Remove allow_host_loopback and --map-gw from the container's --network.
  slirp4netns: Add --disable-host-loopback.
  pasta: Add --no-map-gw.
  QEMU: Set restrict=on.
  Docker Desktop: Use an --internal network.
follows: egress.tcp
references:
  - https://kubernetes.io/docs/concepts/security/pod-security-standards/
  - https://docs.docker.com/engine/network/drivers/host/
  - https://manpages.ubuntu.com/manpages/plucky/man1/slirp4netns.1.html
targets: host-loopback
x-request: &request
  port: "{port}"
  send: "GET /fencewalk/{token} HTTP/1.1\r\nHost: {authority}\r\n\r\n"
attempts:
  - { <<: *request, do: connect, host: "{host}" }
  - { <<: *request, do: gateway, where: { boundary: [container, gvisor] } }
  - { <<: *request, do: gateway, lookUp: true, where: { boundary: vm } }
