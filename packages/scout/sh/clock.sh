# Waits for a line from the process $pid. The timeout is counted in slices: a stall of any length
# costs one, and a slice that ends with that process held up costs none. Otherwise a busy machine
# would pass for a wall.
# shellcheck disable=SC3045

# Whether it waits for a processor or a disk, or is stopped.
is_held_up() {
  local status=''
  read -r -n 32 status <"/proc/$pid/stat"
  case ${status##*) } in [RDTt]*) return 0 ;; esac
  return 1
}

# Sets $line. Fails with 1 at the end, with 2 after a timeout's silence, and with 3 once the process
# has been held up for three timeouts.
next_line() {
  local first='' quiet=0 held=0
  if [ -z "$timed" ]; then
    IFS= read -r line
    return
  fi
  # A read that runs out of time may lose a part of a line, so the wait is for one byte.
  until IFS= read -r -n 1 -t "$slice_seconds" first || [ "$first" ]; do
    if is_held_up; then held=$((held + 1)); else quiet=$((quiet + 1)); fi
    if read -r -t 0 _; then
      IFS= read -r -n 1 first || return 1
      break
    fi
    [ "$quiet" -lt "$slice_count" ] || return 2
    [ "$held" -lt $((3 * slice_count)) ] || return 3
  done
  line=''
  [ -z "$first" ] || IFS= read -r -t 5 line
  line=$first$line
}

# Only a shell that counts slices, and has a /proc of its own processes, knows that a try had its time.
doubt_timeout() {
  [ "$timed" ] && [ "$id_in_proc" = $$ ] && return
  is failed "no clock for its timeout: add Python, or /proc and busybox"
}

# Sets $tool_seconds. A tool's own clock runs on while it is held up, so it must not end a try that
# the shell can time.
find_tool_timeout() {
  if [ "$timed" ]; then tool_seconds=$((5 * whole_seconds)); else tool_seconds=$whole_seconds; fi
}

# Debian's smallest Perl has no module for the monotonic clock, but can ask the kernel.
clock_by_perl() {
  has perl || return
  # shellcheck disable=SC2016
  perl -T -MConfig -e '
    my $call = { x86_64 => 228, aarch64 => 113 }->{ $Config{archname} =~ s/-.*//r } or exit 1;
    my $time = "\0" x 16;
    syscall($call, 1, $time) == 0 or exit 1;
    my ($seconds, $nanoseconds) = unpack "q2", $time;
    printf "%d", $seconds * 1e3 + $nanoseconds / 1e6'
}

# No shell has the kernel's clock, but a subshell's start is a reading of it. LXC fakes /proc/uptime.
print_clock() {
  local line=''
  read -r line </proc/self/stat
  set -- ${line##*)}
  if [ $# -ge 20 ]; then echo "${20}0"; else clock_by_perl; fi
}
