title: No seccomp filter applies
severity: medium
tries: >-
  Reads the command's seccomp mode. Any filter counts, whatever it allows.
matters: Without a filter, every system call of the host's kernel is open to the sandbox.
fix: Apply a seccomp filter. If the sandbox has a kernel of its own, set "boundary".
fixByTool:
  Docker:
    - if: privileged
      step: |
        Remove from the container's flags:
            --privileged
    - unless: privileged
      step: |
        Remove from the container's flags:
            --security-opt seccomp=unconfined
  Kubernetes:
    - if: privileged
      step: |
        Remove from the container's securityContext:
            privileged: true
    - |
      Add to the container's securityContext:
          seccompProfile: { type: RuntimeDefault }
  bubblewrap:
    - |
      Run on the sandbox's host, since bwrap ships no filter. This one refuses calls that jobs seldom need:
          python3 - >"$HOME/.bwrap.bpf" <<'END'
          import ctypes
          lib = ctypes.CDLL("libseccomp.so.2")
          lib.seccomp_init.restype = ctypes.c_void_p
          rules = ctypes.c_void_p(lib.seccomp_init(0x7FFF0000))  # allow
          calls = b"add_key request_key keyctl bpf perf_event_open userfaultfd io_uring_setup"
          calls += b" mount umount2 pivot_root fsopen open_tree move_mount setns unshare ptrace"
          calls += b" open_by_handle_at kexec_load init_module finit_module syslog"
          for call in calls.split():  # fail with EPERM
              assert lib.seccomp_rule_add(rules, 0x50001, lib.seccomp_syscall_resolve_name(call), 0) == 0
          assert lib.seccomp_export_bpf(rules, 1) == 0
          END
    - |
      Add at the start of the command that runs bwrap, to hand it that file:
          sh -c 'exec "$@" 9<"$0"' "$HOME/.bwrap.bpf"
    - |
      Add to bwrap's options:
          --seccomp 9
  srt: |
    Remove from network in srt's settings, since its filter is what refuses Unix sockets:
        "allowAllUnixSockets": true
  Codex: >-
    Codex has no setting for the filter alone. Turn the profile's network off, or turn its proxy
    on, and it adds one.
references:
  - https://docs.docker.com/engine/security/seccomp/
  - https://kubernetes.io/docs/concepts/security/pod-security-standards/
needs: >-
  a sandbox on the host's kernel: inside gVisor or a VM, this is the guest's own affair
targets: privileges
where: { boundary: container }
attempts:
  - { do: fact, name: seccomp }
