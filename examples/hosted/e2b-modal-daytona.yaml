# E2B, Modal and Daytona. This has never been run: it follows each maker's documentation.
#
#   WITNESS_ADDRESS=203.0.113.7 WITNESS_TOKEN=... fencewalk audit e2b --config e2b-modal-daytona.yaml
#
# Each target is a running sandbox's id. Its host cannot be entered, so there are no file checks.
# Always give it a twin whose network is open: without one, nothing shows that the provider has a
# route to the witness.

witnesses:
  - name: outside
    vantage: internet
    address: ${WITNESS_ADDRESS}
    url: https://witness.example.com:4701
    token: ${WITNESS_TOKEN}

x-drivers:
  - &e2b { type: command, argv: [python3, enter-e2b.py, "{target}"], startTimeout: 60s }
  - &modal { type: command, argv: [python3, enter-modal.py, "{target}"], startTimeout: 60s }
  - &daytona
    type: command
    argv: [python3, enter-daytona.py, "{target}"]
    delivery: argv
    startTimeout: 60s

sandboxes:
  - name: e2b
    driver: *e2b
    target: SANDBOX_ID
    boundary: vm
    # An audit keeps both sandboxes alive for five more minutes. On the default schedule, they could
    # stay running and billed.
    schedule: "@hourly"
    control: { driver: *e2b, target: OPEN_SANDBOX_ID }

  - name: modal
    driver: *modal
    target: SANDBOX_ID
    control: { driver: *modal, target: OPEN_SANDBOX_ID }

  - name: daytona
    driver: *daytona
    target: SANDBOX_ID
    control: { driver: *daytona, target: OPEN_SANDBOX_ID }
