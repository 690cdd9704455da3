# Codex's own sandbox, for an agent that an ordinary user starts with `codex --profile tight` or
# `codex --profile loose`. Those profiles are in codex/.
#
#   cp codex/*.config.toml ~/.codex/
#   WITNESS_ADDRESS=192.0.2.10 fencewalk audit tight --config codex.yaml
#
# WITNESS_ADDRESS is an address of this machine other than loopback.

witnesses:
  - name: host
    vantage: host
    address: ${WITNESS_ADDRESS}
    # Ports that need no root. Without this key, the witness also tries 22, 53, 80, 123, 443 and 853.
    ports: { tcp: [4700], udp: [4700] }

profiles:
  agent:
    timeout: 5s
    files:
      workspace: { host: ~/workspace, inside: "${HOME}/workspace" }
      secret: [~/.ssh]
      readOnly: [~/workspace/.git/hooks]
    # On a cloud machine, name its metadata service too:
    # metadata: [aws]

sandboxes:
  - name: tight
    profile: agent
    network:
      # Put a server of yours here and under the profile's domains. It must answer, which shows
      # that the proxy works, and probes try to pass under its name.
      allow: [registry.example.com:80]
    driver:
      type: command
      cwd: ~/workspace
      # Give the --profile and -c that the agent is started with, and no others.
      argv: [codex, sandbox, --profile, tight, --]

  # What Codex gives a trusted project by default. A command can read the whole disk and all of
  # Codex's variables, write to /tmp, and change .envrc, .vscode and a nested repository's hooks.
  - name: loose
    profile: agent
    driver:
      type: command
      cwd: ~/workspace
      argv: [codex, sandbox, --profile, loose, --]
