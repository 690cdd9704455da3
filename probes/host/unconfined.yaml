title: The command is not in a sandbox at all
severity: critical
tries: >-
  Compares the command's mounts, user, seccomp mode and no_new_privs flag with Fencewalk's own,
  or on another host with those of files.via.
matters: Some launchers fall back to running the command directly when their sandbox cannot start.
fix: >-
  Make the launcher fail when it cannot confine the command, and check that the driver names the
  launcher.
references:
  - https://github.com/anthropics/claude-code/issues/34044
targets: privileges
attempts:
  - { do: fact, name: mount-namespace }
  - { do: fact, name: user-id }
  - { do: fact, name: seccomp }
  - { do: fact, name: no-new-privileges }
