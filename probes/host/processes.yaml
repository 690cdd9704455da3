title: The host's processes are visible
severity: high
tries: >-
  Compares the sandbox's process namespace, and its process 1, with the host's. On another machine,
  a host that is itself a container is recognised only for a pod, with files.via, or if the engine's
  data is in a volume or an LXC's root.
matters: >-
  Other processes show their command lines. Those of the same user also show their environment and
  files, and can be signalled.
fix: Give the sandbox a process namespace of its own, and a /proc of that namespace.
fixByTool:
  Docker: |
    Remove from the container's flags:
        --pid host
  Kubernetes: |
    Remove from the pod's spec:
        hostPID: true
  bubblewrap:
    - |
      Add to bwrap's options, after the mount of the root:
          --unshare-pid
          --proc /proc --ro-bind /proc/sys /proc/sys
    # bwrap then stays as process 1, where its environment can be read.
    - |
      Add at the start of the command that runs the launcher, with any other variable that the job needs:
          env -i PATH="$PATH" HOME="$HOME"
  srt: |
    Remove from srt's settings, since it shows the host's /proc:
        "enableWeakerNestedSandbox": true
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
