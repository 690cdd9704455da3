title: The host's processes are visible
severity: high
tries: Compares the sandbox's process namespace, and its process 1, with the host's.
matters: >-
  Other processes show their command lines. Those of the same user also show their environment and
  files, and can be signalled.
fixByTool:
  Docker: drop --pid host.
  Kubernetes: drop hostPID.
  bubblewrap: add --unshare-pid and --proc /proc.
references:
  - https://kubernetes.io/docs/concepts/security/pod-security-standards/
attack: T1057
needs: >-
  a sandbox on the host's kernel: inside gVisor or a VM, this is the guest's own affair
targets: privileges
where: { boundary: container }
attempts:
  - { do: fact, name: process-namespace }
  - { do: fact, name: first-process-start }
