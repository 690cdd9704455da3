# `e2b sandbox exec` resumes a paused sandbox: https://e2b.dev/docs/sandbox/persistence
# This leaves one alone, and its audit is then inconclusive.
import os
import sys

from e2b import Sandbox

if Sandbox.get_info(sys.argv[1]).state.value != "running":
    sys.exit("The sandbox is paused.")
os.execvp("e2b", ["e2b", "sandbox", "exec", *sys.argv[1:]])
