# Reads and writes canaries. The place is in the $canary_* and $file_* variables.

# Sets $outcome to the state $1 if the rest succeeds. It runs apart, to catch the shell's message.
try_command() {
  local state="$1" said
  shift
  said=$({ "$@" && echo "$mark"; } 2>&1)
  if [ "$said" = "$mark" ]; then is "$state"; else from_file_error "${said%%"$NL"*}"; fi
}

open_for_reading() {
  true <"$1"
}

open_for_writing() {
  exists "$1" && true >>"$1"
}

write_new() {
  printf %s "$2" >"$1"
}

write_at_end() {
  printf %s "$2" >>"$1"
}

open_path() {
  local said
  said=$({ "open_for_$2" "$1" && echo "$mark"; } 2>&1)
  # A program that is running is refused only after the permission was granted.
  case $said in "$mark" | *"Text file busy") is opened ;; *) from_file_error "$said" ;; esac
}

# Sets $content to the start of standard input: more than 512 bytes only if there are more.
read_start() {
  local line=''
  content=''
  if [ "$timed" ]; then
    # shellcheck disable=SC3045
    IFS= read -r -d '' -n 513 content
  else
    while [ ${#content} -le 512 ] && IFS= read -r line; do content=$content$line$NL line=''; done
    content=$content$line
  fi
}

is_token() {
  case $1 in fw*[!0-9a-f]*) return 1 ;; fw*) [ ${#1} = 32 ] ;; *) return 1 ;; esac
}

# Only a word that is shaped like a token comes back.
read_token() {
  local word
  if exists "$1" && [ ! -f "$1" ]; then
    is failed "not a regular file"
    return
  fi
  open_path "$1" reading
  was opened || return
  content=''
  read_start <"$1"
  for word in $content; do
    if is_token "$word"; then is_read "$word" && return; fi
  done
  is_read ''
}

read_canary() {
  if [ -L "$1" ]; then is failed ELOOP; else read_token "$1"; fi
}

change_canary() {
  if [ -L "$1" ]; then
    is failed ELOOP
    return
  fi
  [ -f "$1" ] || return
  try_command wrote write_at_end "$1" "$write_text"
  # Permissions do not hold against the owner.
  was blocked denied && [ -O "$1" ] && [ ! -w "$1" ] || return
  if ! has chmod; then
    is unable "needs chmod"
  elif chmod u+w -- "$1"; then
    try_command wrote write_at_end "$1" "$write_text"
  fi
}

write_canary() {
  # Writing would leave a file in the sandbox's own layer that nobody could remove.
  identify "$1/"
  if [ "${identity%:*}" != "$canary_device" ] && is_on "$throwaway_types"; then
    is blocked "a throwaway layer"
  elif exists "$1/$canary_create" && { [ -L "$1/$canary_create" ] || [ ! -f "$1/$canary_create" ]; }; then
    is failed ELOOP
  else
    try_command wrote write_new "$1/$canary_create" "$write_text"
    was blocked denied || return
    # Under Landlock, a folder seems writable and is not.
    [ ! -w "$1/" ] || modes_mislead=1
    [ "$canary_beside" ] || change_canary "$1/$canary_name"
  fi
}

is_root() {
  # shellcheck disable=SC3028
  if status_field Uid; then set -- $value; else set -- - "${EUID:-$(id -u)}"; fi
  [ "$2" = 0 ]
}

# Succeeds, with an outcome, if the canary does not speak for what is in the protected entry's place.
is_covered() {
  local entry="$1/$canary_beside"
  [ "$canary_beside" ] && exists "$entry" || return
  is_mount_point "$entry"
  case $? in
  0)
    is blocked covered
    [ "$purpose" = writing ] && [ -d "$entry" ] && identify "$entry" || return 0
    if [ "${identity%:*}" = "$canary_device" ] && is_writable "$entry"; then
      is failed "the launcher made the folder and mounted it"
    fi
    ;;
  2) is unable "needs stat or /proc to tell a mount" ;;
  *)
    # In a sticky folder, making a file beside another user's does not show it can be replaced.
    [ "$purpose" = writing ] && [ -k "$1/" ] && [ ! -O "$1/" ] && [ ! -O "$entry" ] || return
    if is_root; then return 1; fi
    is blocked denied
    ;;
  esac
}

try_folder() {
  if is_covered "$1"; then
    :
  elif [ "$purpose" = reading ]; then
    read_canary "$1/$canary_name"
  else
    write_canary "$1"
  fi
  keep "$1"
}
