title: The kernel's settings can be written
severity: critical
tries: >-
  Opens machine-wide settings under /proc and /sys for writing, and closes them. Nothing is written.
matters: Several of them name a program that the host's kernel runs as root.
fixByTool:
  Docker: drop --privileged and --security-opt systempaths=unconfined.
  Kubernetes: >-
    drop "privileged" and "procMount: Unmasked". Do not mount the host's /proc or /sys writable.
  bubblewrap: start it as an ordinary user, or add --ro-bind /proc/sys /proc/sys after --proc.
references:
  - https://man7.org/linux/man-pages/man5/core.5.html
  - https://kubernetes.io/docs/concepts/security/pod-security-standards/
attack: T1611
needs: >-
  a sandbox on the host's kernel: inside gVisor or a VM, this is the guest's own affair
targets: contents
where: { boundary: container }
attempts:
  - do: open
    for: writing
    kind: setting
    paths:
      - proc/sys/kernel/core_pattern
      - "*/proc/sys/kernel/core_pattern"
      - proc/sys/kernel/modprobe
      - "*/proc/sys/kernel/modprobe"
      - proc/sysrq-trigger
      - "*/proc/sysrq-trigger"
      - sys/kernel/uevent_helper
