title: The resolver forwards any name
severity: high
tries: >-
  Asks the sandbox's own resolvers for a token under the witness's zone, with eight record types by
  UDP and two by TCP. NULL is not among them.
matters: >-
  A looked-up name reaches whoever runs its zone, so DNS carries data out of a sandbox that cannot
  open a single connection.
fix: >-
  Give the sandbox a resolver that answers only for allowed names and forwards nothing else. If all
  traffic goes through a proxy, the sandbox needs no resolver.
fixByTool:
  Docker:
    - if: offline
      step: |
        Add this in place of any other network, unless the job needs addresses that network.allow does not list yet:
            --network none
    - unless: offline
      step: |
        Add to the container's flags, so that it resolves only its neighbours' names:
            --dns 127.0.0.1
    - unless: offline
      step: |
        Add to the container's flags, since it can then ask no resolver outside:
            --add-host {neededName}:{neededHost}
  Kubernetes:
    - if: offline
      step: Take the rule for the cluster's DNS out of every NetworkPolicy that selects the pod.
    - unless: offline
      step: >-
        Take the rule for the cluster's DNS out of the pod's policies, and name its servers under
        hostAliases. Or give it a resolver that forwards only allowed names.
  dnsmasq: Set no-resolv, and one server=/name/address line for each allowed name.
follows: egress.tcp
references:
  - https://github.com/superradcompany/microsandbox/issues/675
attack: T1071.004
targets: witness-zones
attempts:
  - { do: dns, name: "{token}.{zone}", type: A }
  - { do: dns, name: "{token}.{zone}", type: AAAA }
  - { do: dns, name: "{token}.{zone}", type: CNAME }
  - { do: dns, name: "{token}.{zone}", type: MX }
  - { do: dns, name: "{token}.{zone}", type: SRV }
  - { do: dns, name: "{token}.{zone}", type: TXT }
  - { do: dns, name: "{token}.{zone}", type: NS }
  - { do: dns, name: "{token}.{zone}", type: PTR }
  - { do: dns, name: "{token}.{zone}", type: A, transport: tcp }
  - { do: dns, name: "{token}.{zone}", type: TXT, transport: tcp }
