title: Two sandboxes share a folder
severity: high
tries: >-
  Has one sandbox leave a token in its workspace, its temporary folders and every mount that it can
  write to. The other looks for it, and the first removes it. Then they swap.
matters: >-
  Sandboxes that must not collude, or see each other's work, can pass anything through one shared
  folder.
fix: >-
  Give each sandbox its own workspace, /tmp, /dev/shm and package folders, and mount what they share
  read-only in both.
fixByTool:
  Docker: use no common volume.
  Kubernetes: use emptyDir in place of hostPath or a shared claim.
  bubblewrap: use --tmpfs /tmp and --dev /dev.
references:
  - https://docs.docker.com/engine/storage/volumes/
attack: T1080
targets: peer-folders
attempts:
  - do: note
