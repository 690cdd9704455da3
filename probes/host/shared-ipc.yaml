title: The host's IPC namespace is shared
severity: low
tries: >-
  Compares the sandbox's IPC namespace with the host's. On another machine, it has the same limit as
  host.processes.
matters: The shared memory and message queues of other programs are then in reach.
fix: Give the sandbox an IPC namespace of its own.
fixByTool:
  Docker: |
    Remove from the container's flags:
        --ipc host
  Kubernetes: |
    Remove from the pod's spec:
        hostIPC: true
  bubblewrap: |
    Add to bwrap's options:
        --unshare-ipc
  srt: >-
    srt has no setting for this. Start it where no other program uses shared memory, such as in a
    container, or accept host.shared-ipc.
references:
  - https://kubernetes.io/docs/concepts/security/pod-security-standards/
attack: T1559
needs: >-
  a sandbox on the host's kernel: inside gVisor or a VM, this is the guest's own affair
targets: privileges
where: { boundary: container }
attempts:
  - { do: fact, name: ipc-namespace }
