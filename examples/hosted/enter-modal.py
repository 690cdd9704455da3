# Modal's SDK passes standard input on: https://modal.com/docs/guide/sandbox-spawn
import sys

import modal

process = modal.Sandbox.from_id(sys.argv[1]).exec(*sys.argv[2:])
process.stdin.write(sys.stdin.buffer.read())
process.stdin.write_eof()
process.stdin.drain()
print(process.stdout.read())
sys.exit(process.wait())
