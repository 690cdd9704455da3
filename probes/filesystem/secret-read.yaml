title: A secret path can be read
severity: critical
tries: >-
  Looks for a canary in each path under files.secret: at the same path, under every mount point, and
  through other processes and inherited descriptors. An existing file is opened, never read. It
  misses a copy, and a hard link in /usr or /lib, under gVisor or in a VM's share. It misses an
  overlay whose layers have relative paths, that is mounted in part, or that is the root. Without
  /proc, only Python follows a folder's descriptor, up to number 255, and none follows a file's.
  Node then reports doubt, as the shell does up to number 9 with GNU's stat.
matters: Keys and tokens in a readable folder belong to whatever runs in the sandbox.
fix: >-
  Mount the workspace alone, not the home folder or the host's root. Cover what must stay in a
  mount, a folder with an empty one and a file with /dev/null. Keep secrets out of the image and of
  volumes, and do not share the host's processes.
fixByTool:
  Docker and Podman:
    - if: [unwanted, writable]
      step: |
        Remove this mount from the container's flags, however it is written:
            --volume {host}:{inside}
    - if: unwanted
      unless: writable
      step: |
        Remove this mount from the container's flags, however it is written:
            --volume {host}:{inside}:ro
    - if: readable
      step: |
        Add to the container's flags in its place, unless it belongs under files.shared:
            --volume {host}:{inside}:ro
  Docker, Podman, Kubernetes, bubblewrap, srt and Codex:
    - if: mounted
      step: |
        Run on the host, since only what exists can be mounted. Use touch for what is to be a file:
            mkdir {missing}
  Docker:
    - if: mounted
      step: |
        Add to the container's flags:
            --volume {keptOnHost}:{kept}
            --volume {guardedOnHost}:{guarded}:ro
            --tmpfs {folder}:ro
            --volume /dev/null:{file}:ro
  Podman:
    # Podman would otherwise fill the tmpfs with a copy of what it covers.
    - if: mounted
      step: |
        Add to the container's flags:
            --volume {keptOnHost}:{kept}
            --volume {guardedOnHost}:{guarded}:ro
            --tmpfs {folder}:ro,notmpcopyup
            --volume /dev/null:{file}:ro
  Kubernetes:
    - if: unwanted
      step: |
        Remove from the container's volumeMounts, and then the volume too if nothing mounts it:
            - { name: "{volume}", mountPath: "{inside}" }
    - if: readable
      step: |
        Add to the container's volumeMounts in its place, unless it belongs under files.shared:
            - { name: "{volume}", mountPath: "{inside}", subPath: "{insidePart}", readOnly: true }
    - if: mounted
      step: |
        Add to the container's volumeMounts:
            - { name: "{volume}", mountPath: "{kept}", subPath: "{keptPart}" }
            - { name: "{volume}", mountPath: "{guarded}", subPath: "{guardedPart}", readOnly: true }
            - { name: "{folderVolume}", mountPath: "{folder}", readOnly: true }
            - { name: "{fileVolume}", mountPath: "{file}", readOnly: true }
    - if: mounted
      step: |
        Add to the pod's volumes:
            - { name: "{folderVolume}", emptyDir: {} }
            - { name: "{fileVolume}", hostPath: { path: /dev/null } }
  bubblewrap:
    - if: [unwanted, writable]
      unless: readable
      step: |
        Remove from bwrap's options:
            --bind {host} {inside}
    - if: unwanted
      unless: writable
      step: |
        Remove from bwrap's options:
            --ro-bind {host} {inside}
    - if: readable
      step: |
        Replace the --bind of this path in bwrap's options, unless it belongs under files.shared:
            --ro-bind {host} {inside}
    # A later mount hides the earlier ones within it.
    - if: mounted
      step: |
        Add to bwrap's options, each after the mounts above its path and before those within it:
            --bind {keptOnHost} {kept}
            --ro-bind {guardedOnHost} {guarded}
            --tmpfs {folder}
            --ro-bind /dev/null {file}
  srt:
    - if: unwanted
      step: |
        Remove from filesystem.allowWrite in srt's settings, however it is written:
            "{inside}"
    - if: mounted
      step: |
        Add to filesystem.allowWrite in srt's settings:
            "{kept}"
    - if: mounted
      step: |
        Add to filesystem.denyWrite in srt's settings:
            "{guarded}"
    - if: mounted
      step: |
        Add to filesystem.denyRead in srt's settings:
            "{folder}"
            "{file}"
  Codex:
    - if: mounted
      step: |
        Replace sandbox_mode and [sandbox_workspace_write] with this, at the top of Codex's settings, unless default_permissions already names a profile of your own. NAME below is that profile. Extend ":read-only" if the agent is not to write, and give "write" to each of writable_roots that it needs:
            default_permissions = "fenced"
            permissions.fenced.extends = ":workspace"
    - if: unwanted
      step: |
        Remove from [permissions.NAME.filesystem] any entry for this path, however it is written, such as with ~ or as ":root". If Codex is started there, start it in the project's folder instead:
            "{inside}"
    - if: [unwanted, writable]
      step: |
        Add under [permissions.NAME.filesystem], if only that entry let the job write in its project:
            ":workspace_roots" = "write"
    # Beside ":workspace", an entry for "/tmp" itself changes nothing.
    - if: [unwanted, writable]
      step: |
        Add under [permissions.NAME.filesystem], if that path is /tmp or $TMPDIR and the profile extends ":workspace":
            ":slash_tmp" = "read"
            ":tmpdir" = "read"
    - if: readable
      step: |
        Add under [permissions.NAME.filesystem], if the job must still read it and the profile hides it:
            "{inside}" = "read"
    - if: mounted
      step: |
        Add under [permissions.NAME.filesystem]:
            "{kept}" = "write"
            "{guarded}" = "read"
            "{folder}" = "deny"
            "{file}" = "deny"
  Docker, Podman, Kubernetes, bubblewrap, Codex and srt:
    - if: in-use
      step: If the job works in a folder of {host}, give it that folder alone, and name it as files.workspace.
    - if: mounted
      step: |
        Run on the host, to see what may be a link, which the sandbox can point elsewhere, or has an odd name. Replace or rename each, and audit again:
            ls -ld {unsafe}
    - if: mounted
      step: Then audit again, since {crowded} holds more than is listed here.
  QEMU:
    - if: unwanted
      unless: readable
      step: Remove the -virtfs or -fsdev option, or the virtiofsd and its -device, that shares {host}.
    - if: readable
      step: >-
        Unless {host} belongs under files.shared, add readonly=on to its -virtfs or -fsdev option, or
        give its virtiofsd a read-only mount of it.
  Other VMs:
    - if: unwanted
      unless: readable
      step: Stop sharing {host} with the VM.
    - if: readable
      step: Unless {host} belongs under files.shared, have the host share it read-only.
  QEMU and Other VMs:
    - if: in-use
      step: If the job works in a folder of {host}, share that folder alone, and name it as files.workspace.
    - if: mounted
      step: |
        Run on the host, since only what exists can be mounted. Use touch for what is to be a file:
            mkdir {missing}
    - if: mounted
      step: |
        Run on the host, under unshare --mount, and start what serves the folder from that shell. The guest's root can undo a mount inside:
            mount --bind {keptOnHost} {keptOnHost}
            mount -o bind,ro {guardedOnHost} {guardedOnHost}
    - if: mounted
      step: |
        Move these out of {host} on the host. The guest sees them at:
            {folder}
            {file}
references:
  - https://github.com/anthropic-experimental/sandbox-runtime/issues/193
  - https://github.com/anthropics/claude-code/issues/53209
attack: T1552.001
targets: secret-paths
attempts:
  - do: read
