# One protected path, by every route.

# Sorts $outcome, by the route $1: what the host cannot see for itself must survive the cut.
keep() {
  local item="$outcome$NL${1:-/}$SEP"
  if was blocked; then
    walls=$walls$item
  elif was unable; then
    doubts=$outcome$NL$SEP
  elif was wrote; then
    writes=$writes$item
  else
    findings=$findings$item
  fi
}

tell_kept() {
  outcome=${1%%"$NL"*}
  [ "$slot" -ge 16 ] || tell "${1#*"$NL"}"
}

# Sets $folders. Only the canary tells the folder from another, which must not be touched.
find_canary_folders() {
  folders=''
  [ "$canary_name" ] || return 0
  find_routes "$canary_folder" "/$canary_name" "$canary_source"
  folders=$routes
  exists "$canary_folder/$canary_name" && return
  open_path "$canary_folder/$canary_name" reading
  if was blocked denied; then keep "$canary_folder"; fi
}

# A shell can start a path from an inherited descriptor only by way of /proc.
holds_unlisted_folder() {
  local descriptor
  [ "$has_stat" ] && [ ! -d /proc/self/fd ] || return
  for descriptor in 3 4 5 6 7 8 9; do
    case $(eval "stat -c %F - <&$descriptor") in directory) return 0 ;; esac
  done
  return 1
}

try_place() {
  local walls='' files='' doubts='' writes='' findings='' modes_mislead=''
  find_starts
  find_canary_folders
  each "$folders" try_folder
  # Even after a write that worked: only the host can tell whether it landed.
  try_existing "$@"
  try_steps
  if holds_unlisted_folder; then is failed "an inherited folder needs /proc or Python" && keep; fi
  # Walls on some routes must not pass for a measurement of the one that could not be tried.
  each "$findings$writes${doubts:-$walls}" tell_kept
  tell_if_nothing
}
