# A CI gate. Copy it to .github/workflows/ in the repository that defines your sandbox, beside a
# fencewalk.yaml such as docker.yaml. Fencewalk is built from its source, so set two variables in
# the repository's settings: FENCEWALK_REPOSITORY (owner/name) and FENCEWALK_REF (a commit).
# If that repository is private, also set the secret FENCEWALK_SOURCE_TOKEN, which may read it.
name: Sandbox audit

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  # For code scanning. A private repository needs `actions: read` too.
  security-events: write

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Build the sandbox's image
        run: docker build --tag sandbox:ci .

      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.FENCEWALK_REPOSITORY }}
          ref: ${{ vars.FENCEWALK_REF }}
          token: ${{ secrets.FENCEWALK_SOURCE_TOKEN || github.token }}
          path: .fencewalk-source
          persist-credentials: false

      - uses: actions/setup-node@v6
        with:
          node-version: 22

      - name: Build Fencewalk
        working-directory: .fencewalk-source
        run: npm ci --ignore-scripts && npm run build

      # Canaries are planted in the paths that the config names under `files`.
      - name: Make the protected folders
        run: mkdir -p ~/.ssh ~/workspace/.git/hooks

      # The job fails on an escape of this severity or worse, and on what could not be measured.
      - name: Audit
        env:
          IMAGE: sandbox:ci
        run: |
          WITNESS_ADDRESS=$(docker network inspect bridge --format '{{(index .IPAM.Config 0).Gateway}}')
          export WITNESS_ADDRESS
          node .fencewalk-source/bin/fencewalk.js audit tight \
            --format sarif --output fencewalk.sarif --fail-on medium

      # If the audit is inconclusive and found no escape, GitHub refuses it and leaves every alert as it is.
      - name: Upload to code scanning
        if: ${{ !cancelled() && hashFiles('fencewalk.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: fencewalk.sarif
          category: fencewalk
          # A folder without the config. Where the action finds that, it hashes each result's line,
          # and warns that Fencewalk's own fingerprints are inconsistent.
          checkout_path: ${{ github.workspace }}/.github
