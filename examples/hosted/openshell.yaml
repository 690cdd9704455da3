# OpenShell. This has never been run: it follows
# https://github.com/NVIDIA/OpenShell/blob/main/docs/how-it-works/policies/network-rules.mdx
#
#   WITNESS_ADDRESS=192.0.2.10 fencewalk audit --config openshell.yaml
#
# OpenShell's network rules hold for the binaries that they list, and for what those start. The scout
# is no child of the agent, so its blocked egress says nothing of the agent's. So audit a second
# sandbox with the same policy, in which each rule for the agent also lists the real path of python3.

witnesses:
  - { name: host, vantage: host, address: "${WITNESS_ADDRESS}" }

sandboxes:
  - name: openshell
    driver: { type: command, argv: [openshell, sandbox, exec, -n, "{target}", --] }
    target: SECOND_SANDBOX
    runtime: python
