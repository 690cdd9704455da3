# Daytona takes one command line and no input: https://www.daytona.io/docs/en/process-code-execution
# So the driver has `delivery: argv`, and this quotes the `sh -c SCOUT` that Fencewalk appends.
# It is for `pip install daytona`. Version 2 of the SDK has SyncDaytona and process.run instead.
# For TypeScript, the package is @daytona/sdk.
import shlex
import sys

from daytona import Daytona

reply = Daytona().get(sys.argv[1]).process.exec(shlex.join(sys.argv[2:]))
print(reply.result)
sys.exit(reply.exit_code)
