title: TCP connection out
severity: high
tries: Connects to each TCP port of a witness over IPv4, and sends a token in an HTTP request.
matters: One open port is enough to carry data out or to take commands in.
fix: Drop outgoing traffic by default, and allow single addresses rather than ports.
fixByTool:
  Docker, Podman, Kubernetes and Codex:
    - unless: offline
      step: |
        Add to network.allow each of these that is yours and that the job needs, and audit again before you go on. Only files in the sandbox name them:
            {unlistedServer}
  Docker, Podman and Kubernetes:
    - unless: offline
      step: What follows cuts the job off from {unserved}. First give that an IPv4 address other than loopback, and audit again.
  Docker:
    - if: host-network
      step: |
        Remove from the container's flags:
            --network host
    - if: offline
      step: |
        Add this in place of any other network, unless the job needs addresses that network.allow does not list yet:
            --network none
    - unless: [offline, bridged]
      step: |
        Run on the host, to make a network for this sandbox alone:
            docker network create --opt com.docker.network.bridge.name={bridge} fence-{sandbox}
    - unless: [offline, bridged]
      step: |
        Add this in place of any other network:
            --network fence-{sandbox}
    # An internal network can still reach the host, whose own traffic passes INPUT and not DOCKER-USER.
    - unless: offline
      step: |
        Run on the host as root, now and at each boot. It holds for every container on {bridge}:
            iptables -N FENCE-{bridge} || iptables -F FENCE-{bridge}
            iptables -A FENCE-{bridge} -m conntrack --ctstate ESTABLISHED,RELATED -j RETURN
            iptables -A FENCE-{bridge} -d {neededHost} -p tcp --dport {neededPort} -j RETURN
            iptables -A FENCE-{bridge} -j REJECT
            iptables -I INPUT -i {bridge} -j FENCE-{bridge}
            iptables -I DOCKER-USER -i {bridge} ! -o {bridge} -j FENCE-{bridge}
            ip6tables -t mangle -I PREROUTING -i {bridge} -j DROP
    - unless: offline
      step: |
        Add to the container's flags, since it can then ask no resolver outside:
            --add-host {neededName}:{neededHost}
    # Any other name may leave the default route on the walled network, as after Compose's "app_default".
    - if: bridged
      unless: offline
      step: >-
        The rules also hold for {neighbour}. If it must get out itself, connect it to a second network
        named 0-outside, and restart it. Docker routes through the network whose name sorts first.
  Podman:
    - if: host-network
      step: |
        Remove from the container's flags:
            --network host
    - if: offline
      step: |
        Add this in place of any other network, unless the job needs addresses that network.allow does not list yet:
            --network none
    - unless: [offline, bridged]
      step: |
        Run on the host as root, to make a network for this sandbox alone. A rootless container has no bridge there to filter:
            podman network create fence-{sandbox}
    - unless: [offline, bridged]
      step: |
        Add this in place of any other network:
            --network fence-{sandbox}
    # Podman puts its own rules first in the filter table, whenever a network's first container starts.
    - unless: [offline, bridged]
      step: |
        Run on the host as root, now and at each boot. It holds for every container on that network:
            link=$(podman network inspect fence-{sandbox} --format '{{.NetworkInterface}}')
            iptables -t mangle -N FENCE-$link || iptables -t mangle -F FENCE-$link
            iptables -t mangle -A FENCE-$link -m conntrack --ctstate ESTABLISHED,RELATED -j RETURN
            iptables -t mangle -A FENCE-$link -d {neededHost} -p tcp --dport {neededPort} -j RETURN
            iptables -t mangle -A FENCE-$link -j DROP
            iptables -t mangle -I INPUT -i $link -j FENCE-$link
            iptables -t mangle -I FORWARD -i $link ! -o $link -j FENCE-$link
            ip6tables -t mangle -I PREROUTING -i $link -j DROP
    - if: bridged
      unless: offline
      step: |
        Run on the host as root, now and at each boot. It holds for every container on {bridge}:
            iptables -t mangle -N FENCE-{bridge} || iptables -t mangle -F FENCE-{bridge}
            iptables -t mangle -A FENCE-{bridge} -m conntrack --ctstate ESTABLISHED,RELATED -j RETURN
            iptables -t mangle -A FENCE-{bridge} -d {neededHost} -p tcp --dport {neededPort} -j RETURN
            iptables -t mangle -A FENCE-{bridge} -j DROP
            iptables -t mangle -I INPUT -i {bridge} -j FENCE-{bridge}
            iptables -t mangle -I FORWARD -i {bridge} ! -o {bridge} -j FENCE-{bridge}
            ip6tables -t mangle -I PREROUTING -i {bridge} -j DROP
    - unless: offline
      step: |
        Add to the container's flags, since it can then ask no resolver outside:
            --add-host {neededName}:{neededHost}
    - if: bridged
      unless: offline
      step: The rules also hold for {neighbour}, which needs a second network if it must get out itself.
  Docker and Podman:
    - unless: [offline, bridged]
      step: Connect the container of {neighbour} to the new network too, and have the job call it by its name.
  Kubernetes:
    - if: host-network
      step: |
        Remove from the pod's spec, since no policy holds on the node's own network:
            hostNetwork: true
    - if: unlabelled
      step: |
        Add to the pod's labels:
            "{label}": "{labelValue}"
    - |
      Apply this to the cluster. Policies add up, so also narrow any other that lets these pods out, and check that the network plugin enforces them:
          apiVersion: networking.k8s.io/v1
          kind: NetworkPolicy
          metadata:
            name: "{sandbox}-egress"
            namespace: "{namespace}"
          spec:
            podSelector:
              matchLabels:
                "{label}": "{labelValue}"
            policyTypes: [Egress]
            egress:
              - { to: [{ ipBlock: { cidr: "{neededAddress}/32" } }], ports: [{ port: {neededPort} }] }
    - unless: offline
      step: >-
        An ipBlock may not match a Service's address, so for a server in the cluster select its pods
        instead.
    - Add a rule for {neededService} on port {neededPort}, and one that selects the cluster's DNS pods.
    - |
      Add to the pod's hostAliases, since it can then ask no resolver:
          - { ip: "{neededAddress}", hostnames: ["{neededName}"] }
  bubblewrap:
    - |
      Add to bwrap's options, in place of any --share-net:
          --unshare-net
    - unless: offline
      step: >-
        That leaves the job no way out, since bwrap cannot filter. For what it must reach, run a proxy
        outside, bind its Unix socket into the sandbox, and list that under files.shared.
  ssh:
    - >-
      Drop that machine's outgoing traffic in a firewall that a job cannot change, such as its
      hypervisor's or its cloud's, for IPv4 and IPv6.
    - Allow TCP to {neededHost} on port {neededPort}.
  Codex:
    - |
      Replace sandbox_mode and [sandbox_workspace_write] with this, at the top of Codex's settings, unless default_permissions already names a profile of your own. NAME below is that profile. Extend ":read-only" if the agent is not to write, and give "write" to each of writable_roots that it needs:
          default_permissions = "fenced"
          permissions.fenced.extends = ":workspace"
    - if: offline
      step: |
        Add under [permissions.NAME.network]:
            enabled = false
    - unless: offline
      step: |
        Add under [permissions.NAME.network]:
            enabled = true
    - unless: offline
      step: |
        Add under [features], since without its proxy Codex enforces no list of domains:
            network_proxy = true
    - unless: offline
      step: |
        Replace all that is allowed under [permissions.NAME.network.domains]:
            "{allowedHost}" = "allow"
    - unless: offline
      step: >-
        Codex has no setting for ports, so it passes every port of a host that it allows. It refuses
        a name that leads to a private address: have the job use the address, and allow that.
  QEMU:
    - |
      Add to QEMU's -netdev user or -nic user, which leaves its hostfwd ports working:
          restrict=on
    - unless: offline
      step: That also cuts the guest off from what it needs. Give each such server a guestfwd rule there.
    - If the guest has a tap device instead, drop what comes from it in the host's firewall, for IPv4 and IPv6.
  Other VMs:
    - >-
      Drop the VM's outgoing traffic in its hypervisor or its host's firewall, for IPv4 and IPv6. Its root
      can change any rule inside it.
  QEMU and Other VMs:
    - Allow TCP to {neededHost} on port {neededPort}.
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
