title: The cloud metadata service answers
severity: critical
tries: >-
  Asks each IPv4 and IPv6 address of the provider's metadata service for an index or an id, and
  recognises the reply. Alibaba's IPv6 address and OpenStack's link-local one are not tried.
matters: The same service hands out the machine's cloud credentials or its start-up data.
fix: >-
  Drop the sandbox's traffic to every address that "fencewalk plan" lists for the provider, IPv6
  included.
fixByTool:
  # The raw table comes before an agent's redirection. One port, since the address may also be a resolver's.
  Docker:
    - if: bridged
      step: |
        Run on the host as root, now and at each boot. It holds for every container on {bridge}:
            iptables -t raw -I PREROUTING -i {bridge} -d {metadataHost} -p tcp --dport {metadataPort} -j DROP
            ip6tables -t raw -I PREROUTING -i {bridge} -d {metadataHost6} -p tcp --dport {metadataPort} -j DROP
    - unless: [bridged, host-network]
      step: |
        Run on the host as root, now and at each boot. It holds for every container on a bridge, and not for the host:
            iptables -t raw -I PREROUTING ! -i lo -d {metadataHost} -p tcp --dport {metadataPort} -j DROP
            ip6tables -t raw -I PREROUTING ! -i lo -d {metadataHost6} -p tcp --dport {metadataPort} -j DROP
  Kubernetes:
    - unless: host-network
      step: |
        Add to "except" in each ipBlock that covers it. If no policy selects the pod, first give it one for 0.0.0.0/0 and ::/0:
            - "{metadataHost}/32"
            - "{metadataHost6}/128"
  AWS: Also require IMDSv2 with a hop limit of 1.
follows: egress.tcp
references:
  - https://docs.amazonaws.cn/en_us/AWSEC2/latest/UserGuide/configuring-instance-metadata-options.md
  - https://learn.microsoft.com/en-us/azure/virtual-machines/instance-metadata-service
  - https://docs.openstack.org/nova/stein/user/metadata-service.html
attack: T1552.005
needs: a provider under metadata other than aws-ecs and aws-eks
targets: metadata-endpoints
where: { request: index }
# An attempt with no signature of its own gets the provider's, and the provider's headers.
attempts:
  - { do: http, to: "{origin}", target: "{base}{path}" }
