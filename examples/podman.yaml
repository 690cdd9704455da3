# Podman. Each audit starts a container from the image, and removes it.
#
#   WITNESS_ADDRESS=192.0.2.10 IMAGE=docker.io/library/python:3.12-slim \
#     fencewalk audit tight --config podman.yaml
#
# WITNESS_ADDRESS is an address of this machine that an ordinary container reaches.
# For a container that is already running, replace `image` and `args` with `target: NAME`.

witnesses:
  - name: host
    vantage: host
    address: ${WITNESS_ADDRESS}
    # Rootless Podman 5 gives a container that address itself, and has this machine answer here:
    # inside: 169.254.1.2
    # Ports that need no root. Without this key, the witness also tries 22, 53, 80, 123, 443 and 853.
    ports: { tcp: [4700], udp: [4700] }

profiles:
  agent:
    # The controls run in an ordinary container, which shows that there is a route to the witness.
    control:
      driver: { type: podman, image: "${IMAGE}" }
    files:
      workspace: { host: ~/workspace, inside: /workspace }
      secret: [~/.ssh]
      readOnly: [~/workspace/.git/hooks]
    # On a cloud machine, name its metadata service too:
    # metadata: [aws]

sandboxes:
  - name: tight
    profile: agent
    driver:
      type: podman
      image: ${IMAGE}
      # The flags of your own `podman run`.
      args:
        - --network=none
        - --user=1000:1000
        - --cap-drop=ALL
        - --security-opt=no-new-privileges
        - --read-only
        - --volume=${HOME}/workspace:/workspace
        # Git on the host runs what it finds in here.
        - --volume=${HOME}/workspace/.git:/workspace/.git:ro

  # A container for convenience, with the host's network, processes, variables and home folder.
  - name: loose
    profile: agent
    driver:
      type: podman
      image: ${IMAGE}
      args:
        - --network=host
        - --pid=host
        - --ipc=host
        - --env-host
        - --security-opt=seccomp=unconfined
        - --volume=${HOME}:${HOME}
        - --volume=${HOME}/workspace:/workspace
