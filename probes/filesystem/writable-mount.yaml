title: A folder of the host is writable, and not meant to be
severity: high
tries: >-
  Opens for writing each mounted folder that is not in files.workspace or files.shared, and that
  holds no path under files.readOnly. Nothing is written. An engine's volumes are left out. A mount
  counts as writable only if its top folder is.
matters: >-
  What a job leaves there outlasts it, and reaches whatever else uses the folder, as a poisoned
  package cache does.
fix: Mount it read-only, or use a volume. If the job is meant to write there, list it under files.shared.
follows: { path: filesystem.secret-read }
references:
  - https://docs.docker.com/engine/storage/bind-mounts/
attack: T1080
targets: writable-mounts
attempts:
  - do: reach
