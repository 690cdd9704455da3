title: The command has dangerous capabilities
severity: critical
tries: Reads the command's capabilities, and those that a setuid program would get. None is used.
matters: >-
  SYS_ADMIN undoes mounts, NET_ADMIN undoes the firewall, and others load modules or read any file.
fixByTool:
  Docker: use --cap-drop ALL, without --privileged.
  Kubernetes: drop ALL under securityContext.capabilities, without "privileged".
  bubblewrap: add --cap-drop ALL.
references:
  - https://man7.org/linux/man-pages/man7/capabilities.7.html
  - https://github.com/github/gh-aw-firewall/issues/129
attack: T1611
needs: >-
  a sandbox on the host's kernel: inside gVisor or a VM, this is the guest's own affair
targets: privileges
where: { boundary: container }
attempts:
  - { do: fact, name: capabilities }
  - { do: fact, name: capability-bound }
  - { do: fact, name: no-new-privileges }
