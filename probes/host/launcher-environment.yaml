title: The launcher's environment is inherited
severity: medium
tries: Gives the driver a canary variable, and looks for that one variable inside.
matters: The environment of a shell or CI job holds API keys and cloud credentials.
fix: Start the launcher with "env -i", and pass only what the job needs.
fixByTool:
  bubblewrap: add --clearenv as well.
  Docker: name each variable with -e, and do not build an --env-file from "env".
references:
  - https://github.com/github/gh-aw-firewall/issues/1481
attack: T1552
targets: launcher
attempts:
  - do: canary-variable
