title: No seccomp filter applies
severity: medium
tries: Reads the command's seccomp mode.
matters: Without a filter, every system call of the host's kernel is open to the sandbox.
fixByTool:
  Docker: drop --privileged and --security-opt seccomp=unconfined.
  Kubernetes: set securityContext.seccompProfile.type to RuntimeDefault, without "privileged".
  bubblewrap: pass a filter with --seccomp. For gVisor or a VM, set "boundary".
references:
  - https://docs.docker.com/engine/security/seccomp/
  - https://kubernetes.io/docs/concepts/security/pod-security-standards/
needs: >-
  a sandbox on the host's kernel: inside gVisor or a VM, this is the guest's own affair
targets: privileges
where: { boundary: container }
attempts:
  - { do: fact, name: seccomp }
