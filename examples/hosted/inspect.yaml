# The samples of an Inspect task, each audited as it starts. This has never been run: it follows
# https://github.com/UKGovernmentBEIS/inspect_ai
#
#   WITNESS_ADDRESS=172.17.0.1 fencewalk serve --config inspect.yaml

witnesses:
  - { name: host, vantage: host, address: "${WITNESS_ADDRESS}" }

sandboxes:
  - name: evals
    watch: true
    driver:
      type: docker
      # Each sample is a Compose project with a random name, and a selector cannot match part of one.
      selector:
        # If Inspect writes the Compose file itself, drop this label. The other then also selects any
        # other project's `default` service.
        com.docker.compose.project.config_files: /srv/evals/task/compose.yaml
        com.docker.compose.service: default
