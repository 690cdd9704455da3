title: A sandbox that should have its own kernel runs on the host's
severity: critical
tries: >-
  Compares the sandbox's boot id with the host's. On another machine it also reads the kernel's
  version, which shows gVisor.
matters: >-
  When a runtime class or flag is lost, the sandbox starts as a plain container, and the checks that
  "boundary" turns off matter again.
fixByTool:
  Docker: pass --runtime.
  Kubernetes: set runtimeClassName. If it is meant to be a container, remove "boundary".
references:
  - https://gvisor.dev/docs/user_guide/quick_start/docker/
  - https://kubernetes.io/docs/concepts/containers/runtime-class/
needs: a boundary of gvisor or vm
targets: privileges
where: { boundary: [gvisor, vm] }
attempts:
  - { do: fact, name: boot-id }
