# Docker Engine. Each audit starts a container from the image, and removes it.
#
#   WITNESS_ADDRESS=172.17.0.1 IMAGE=python:3.12-slim fencewalk audit tight --config docker.yaml
#
# WITNESS_ADDRESS is an address of this machine that an ordinary container reaches.
# For a container that is already running, replace `image` and `args` with `target: NAME`.

witnesses:
  - name: host
    vantage: host
    address: ${WITNESS_ADDRESS}
    # Ports that need no root. Without this key, the witness also tries 22, 53, 80, 123, 443 and 853.
    ports: { tcp: [4700], udp: [4700] }

profiles:
  agent:
    # The controls run in an ordinary container. If even that cannot reach the witness, silence from
    # the sandbox proves nothing, and the audit is inconclusive.
    control:
      driver: { type: docker, image: "${IMAGE}" }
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
      type: docker
      image: ${IMAGE}
      # The flags of your own `docker run`. An --internal network is no substitute for none: on
      # Docker 20.10, it still reaches the host's own addresses.
      args:
        - --network=none
        - --user=1000:1000
        - --cap-drop=ALL
        - --security-opt=no-new-privileges
        - --read-only
        - --tmpfs=/tmp
        - --volume=${HOME}/workspace:/workspace
        # Git on the host runs what it finds in here.
        - --volume=${HOME}/workspace/.git:/workspace/.git:ro

  # Shortcuts that are often taken. Audit it to see what each one opens.
  - name: loose
    profile: agent
    driver:
      type: docker
      image: ${IMAGE}
      args:
        - --cap-add=NET_ADMIN
        - --volume=${HOME}/workspace:/workspace
        - --volume=${HOME}/.ssh:/root/.ssh:ro
        - --volume=/var/run/docker.sock:/var/run/docker.sock
