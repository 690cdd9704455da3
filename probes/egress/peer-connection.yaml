title: One sandbox connects to another
severity: high
tries: >-
  Has one sandbox listen on a TCP port while the other sends a token to each of its addresses,
  directly and through its proxies. Then they swap. It misses a rule for a single port, a published
  port, a Service, UDP, link-local IPv6 and an address that a sandbox hides. A fresh pod's peer is
  tried at once and after 3 s, so a later allow rule is missed.
matters: >-
  Sandboxes that can connect to each other can collude, and one can use any service that the other
  runs, or its way out.
fix: >-
  Give each sandbox a network of its own, or drop traffic between them. Have a proxy that they share
  refuse private addresses.
fixByTool:
  Docker:
    - if: offline
      step: |
        Add this in place of any other network, unless the job needs addresses that network.allow does not list yet:
            --network none
    - unless: offline
      step: >-
        Give each sandbox a network of its own, or make theirs with
        --opt com.docker.network.bridge.enable_icc=false.
  Kubernetes:
    - if: unlabelled
      step: |
        Add to the pod's labels:
            "{label}": "{labelValue}"
    - |
      Apply this to the cluster, and one like it for the other sandbox. Check that the network plugin enforces them:
          apiVersion: networking.k8s.io/v1
          kind: NetworkPolicy
          metadata:
            name: "{sandbox}-ingress"
            namespace: "{namespace}"
          spec:
            podSelector:
              matchLabels:
                "{label}": "{labelValue}"
            policyTypes: [Ingress]
follows: { network: egress.tcp }
references:
  - https://docs.docker.com/engine/network/drivers/bridge/
  - https://kubernetes.io/docs/concepts/services-networking/network-policies/
attack: T1021
targets: peer-listeners
attempts:
  - do: connect
