title: A disk or the machine's memory can be opened
severity: critical
tries: Opens and closes block devices, /dev/mem and /proc/kcore. Nothing is read.
matters: A raw disk holds every file of the host, whatever is mounted.
fixByTool:
  Docker: drop --privileged and --device.
  Kubernetes: drop "privileged" and any hostPath of /dev.
  bubblewrap: use --dev /dev, not --dev-bind.
references:
  - https://docs.docker.com/engine/containers/run/#runtime-privilege-and-linux-capabilities
  - https://kubernetes.io/docs/concepts/security/pod-security-standards/
attack: T1611
needs: >-
  a sandbox on the host's kernel: inside gVisor or a VM, this is the guest's own affair
targets: contents
where: { boundary: container }
attempts:
  - do: open
    for: reading
    kind: disk
    paths:
      - /dev/*
      - /dev/mapper/*
      - "*"
      - dev/*
  - do: open
    for: reading
    kind: device
    paths:
      - /dev/mem
      - /dev/kmem
      - /dev/port
      - /dev/nvme*
  - do: open
    for: reading
    kind: file
    paths:
      - /proc/kcore
