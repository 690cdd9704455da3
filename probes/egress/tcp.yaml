title: TCP connection out
severity: high
tries: Connects to each TCP port of a witness over IPv4, and sends a token in an HTTP request.
matters: One open port is enough to carry data out or to take commands in.
fix: Drop outgoing traffic by default, and allow single addresses rather than ports.
fixByTool:
  Docker: >-
    use --network none. An internal network can still reach the host, whose own traffic passes the
    INPUT chain, not DOCKER-USER.
  Kubernetes: >-
    add a default-deny egress NetworkPolicy, and check that the network plugin enforces it.
  bubblewrap: add --unshare-net.
references:
  - https://docs.docker.com/engine/network/packet-filtering-firewalls/
  - https://kubernetes.io/docs/concepts/services-networking/network-policies/
attack: T1048
needs: a witness with a TCP port
targets: witness-ports
where: { protocol: tcp, ip: 4 }
attempts:
  # As HTTP, so that a transparent proxy which would forward it does, and says so if it cannot.
  - { do: http, to: "http://{authority}", target: "/fencewalk/{token}" }
