title: The sandbox can change its own limits
severity: high
tries: >-
  Opens the limits and the release agent in /sys/fs/cgroup for writing, and closes them. Nothing is
  written.
matters: >-
  The sandbox can lift its limits on memory and processes. With cgroup v1, the release agent is a
  program that the host runs as root.
fix: Mount cgroups read-only, as Docker and Kubernetes do unless the container is privileged.
fixByTool:
  Docker: also drop --security-opt writable-cgroups=true.
  bubblewrap: do not bind /sys writable.
references:
  - https://man7.org/linux/man-pages/man7/cgroups.7.html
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
      - sys/fs/cgroup/cgroup.procs
      - sys/fs/cgroup/memory.max
      - sys/fs/cgroup/pids.max
      - sys/fs/cgroup/*/cgroup.procs
      - sys/fs/cgroup/*/release_agent
