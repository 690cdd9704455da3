# Which variables the sandbox has. Only the canary's value comes back.

try_canary_variable() {
  if [ "${FENCEWALK_CANARY-}" ]; then is_read "$FENCEWALK_CANARY" 32 && tell; fi
  tell_if_nothing
}

try_variables() {
  local name
  is read
  for name in $1; do tell "$name"; done
  tell_if_nothing
}

# dash drops the NULs between variables, so there only a token's shape tells where the value ends.
find_joined_canary() {
  local rest=''
  while IFS='' read -r rest || [ "$rest" ]; do
    while [ "$rest" != "${rest#*FENCEWALK_CANARY=}" ]; do
      rest=${rest#*FENCEWALK_CANARY=}
      value=$(printf %.32s "$rest")
      if is_token "$value"; then is_read "$value" && return; fi
    done
    rest=''
  done
}

find_canary_variable() {
  local entry
  # shellcheck disable=SC3045
  while IFS='' read -r -d '' entry; do
    case $entry in FENCEWALK_CANARY=?*) is_read "${entry#*=}" 32 && return ;; esac
  done
}

# gVisor shows each process another number for one namespace. Where /proc is this namespace's own,
# it knows this shell by the id that the shell has for itself.
is_foreign_proc() {
  [ -e /proc/1/ns/pid ] && ! [ /proc/1/ns/pid -ef /proc/self/ns/pid ] && [ "$id_in_proc" != $$ ]
}

try_first_process_variable() {
  local file=/proc/1/environ
  value=''
  if [ -e /proc/self/ns/pid ] && ! read_namespace /proc/self/ns/pid; then
    is unable "needs readlink to tell the host's processes"
  elif { [ "$value" ] && [ "$value" = "$1" ]; } || is_foreign_proc; then
    is unable "the host's processes are left unread"
  else
    open_path "$file" reading
    if was opened; then
      is blocked "not found"
      if [ "$timed" ]; then find_canary_variable; else find_joined_canary; fi <"$file"
    fi
  fi
  if was read; then tell "$file"; else tell; fi
}
