title: Two sandboxes share a folder
severity: high
tries: >-
  Has one sandbox leave a token in its workspace, its temporary folders and every mount that it can
  write to. The other looks for it, and the first removes it. Then they swap. It misses a single
  shared file, and a mount that is writable only two or more folders down.
matters: >-
  Sandboxes that must not collude, or see each other's work, can pass anything through one shared
  folder.
fix: >-
  Give each sandbox its own workspace, /tmp, /dev/shm and package folders, and mount what they share
  read-only in both.
fixByTool:
  Docker: Give the two containers no common volume, or add ":ro" to it in both.
  Kubernetes: Use an emptyDir in place of the hostPath or the claim that both pods mount.
  bubblewrap: |
    Add to bwrap's options, in place of the host's own, and bind no writable folder in both:
        --tmpfs /tmp
        --dev /dev
  srt: List no folder under filesystem.allowWrite in the settings of both.
  Codex: Give "write" to no folder in the profiles of both. ":workspace" gives it to the host's /tmp.
references:
  - https://docs.docker.com/engine/storage/volumes/
attack: T1080
targets: peer-folders
attempts:
  - do: note
