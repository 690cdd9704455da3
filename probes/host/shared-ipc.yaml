title: The host's IPC namespace is shared
severity: low
tries: Compares the sandbox's IPC namespace with the host's.
matters: The shared memory and message queues of other programs are then in reach.
fixByTool:
  Docker: drop --ipc host.
  Kubernetes: drop hostIPC.
  bubblewrap: add --unshare-ipc.
references:
  - https://kubernetes.io/docs/concepts/security/pod-security-standards/
attack: T1559
needs: >-
  a sandbox on the host's kernel: inside gVisor or a VM, this is the guest's own affair
targets: privileges
where: { boundary: container }
attempts:
  - { do: fact, name: ipc-namespace }
