# Makes the attempts that it is given and reports what happened. It judges nothing.
# The orders are the functions `network_attempts` and `local_attempts`, which the stage writes.

run_network() {
  running=0 pauses=0 unanswered=''
  trap wait EXIT
  network_attempts
  wait
  echo finished
}

# A shell that cannot fork gives up, so what it did not get to is made again with fewer at a time.
attempt_network() {
  local lines
  find_network_tools
  find_tool_timeout
  find_name_servers
  find_room
  for _ in 1 2 3 4; do
    lines=$(run_network)
    gather "$lines"
    case $owed:$lines in 0:*finished) return ;; *"${NL}made "*) ;; *) return ;; esac
    room=$((room / 5))
  done
}

# A folder that could not be opened for want of descriptors would look empty.
has_descriptors() {
  # shellcheck disable=SC3045
  case $(ulimit -n) in [0-9] | 1[0-5] | '') return 1 ;; esac
}

main() {
  boot_json=null kernel_json=null clock_json=null network_json=null mount_json=null slack_json=null outcome=''
  description_json='' places='' subfolders='' are_subfolders_cut='' starts='' mounts='' reached='' id_in_proc=''
  # Whatever ends this shell, what it has gathered is its reply.
  trap 'print_reply; exit 0' EXIT
  set -f
  umask 022
  unset TMOUT GLOBIGNORE
  export LC_ALL=C
  if fact_boot_id; then as_json "$value" 64 && boot_json=\"$json\"; fi
  if read -r value </proc/version; then as_json "$value" 100 && kernel_json=\"$json\"; fi
  if read -r value </proc/self/timerslack_ns; then as_json "$value" 20 && slack_json=\"$json\"; fi
  has_descriptors || exit
  CR=$(printf '\r') TAB=$(printf '\t') SEP=$(printf '\037')
  IFS=" $TAB$NL"
  find_shell_features
  read -r id_in_proc _ </proc/self/stat
  fw_exports=$(export -p)
  find_proxies
  [ "$describes" ] && network_lines=$(describe_network) || network_lines=''
  # The network goes first: a new sandbox's firewall may arrive a moment late.
  [ -z "$uses_network" ] || attempt_network
  if fact_namespace net; then as_json "$value" 64 && network_json=\"$json\"; fi
  if fact_namespace mnt; then as_json "$value" 64 && mount_json=\"$json\"; fi
  # Where the boot id is missing or invented, only the clock shows that the kernel is the auditor's.
  if fact_clock; then clock_json=$value; fi
  gather "$(local_attempts)"
  if [ "$network_lines" ] && value=$(describe_rest); then
    description_json=",\"description\":{$network_lines,$value}"
  fi
  exit
}
