# What a path is, and where it is mounted: from stat if it is there, or else from /proc.

# Sets $text to a field of mountinfo without its escapes.
unescape() {
  local rest="$1"
  text=''
  while :; do
    case $rest in *\\*) ;; *) break ;; esac
    text=$text${rest%%\\*} rest=${rest#*\\}
    case $rest in
    040*) text="$text " ;;
    011*) text=$text$TAB ;;
    012*) text=$text$NL ;;
    *) text=$text\\ ;;
    esac
    rest=${rest#???}
  done
  text=$text$rest
}

# Sets $number to what stat would give for the device `major:minor`.
device_number() {
  local major="${1%:*}" minor="${1#*:}"
  number=$(((major & 4095) << 8 | (major >> 12) << 44 | (minor & 255) | (minor >> 8) << 12))
}

# Sets $mounts to a line for each: id, device, type, root and point, still escaped.
read_mounts() {
  local id device root point rest
  mounts=''
  while read -r id _ device root point rest; do
    rest=${rest#* - }
    device_number "$device"
    mounts="$mounts$id $number ${rest%% *} $root $point$NL"
  done </proc/self/mountinfo
}

# Calls $1 with each mount's fields until it succeeds.
any_mount() {
  local IFS="$NL" row
  for row in $mounts; do
    IFS=" $TAB$NL"
    "$1" $row && return
  done
  return 1
}

# Sets $mount_id and $inode, where the kernel tells them, by opening $1 and reading nothing.
ask_descriptor() {
  local name field
  mount_id='' inode=''
  [ -f "$1" ] || [ -d "$1" ] || return
  {
    while IFS=" $TAB" read -r name field; do
      case $name in mnt_id:) mount_id=$field ;; ino:) inode=$field ;; esac
    done </proc/self/fdinfo/9
  } 9<"$1"
  [ "$mount_id" ]
}

# Sets $identity to `device:inode`. Either may be empty, where nothing can tell it.
identify() {
  local IFS="$NL" row
  identity=:
  if [ "$has_stat" ]; then
    identity=$(stat -L -c %d:%i -- "${1:-/}") || identity=:
  elif ask_descriptor "${1:-/}"; then
    identity=:$inode
    # bash takes quadratic time to cut a long text at a pattern, so it is taken row by row.
    for row in $mounts; do
      case $row in "$mount_id "*) row=${row#* } && identity=${row%% *}:$inode && break ;; esac
    done
  fi
}

# Calls $1 with each further argument that exists, and sets its $identity and, with stat, its $size.
# One stat serves thousands. Fails if they are too many for one command.
each_identified() {
  local IFS="$SEP" action="$1" lines line path size=''
  shift
  if [ -z "$has_stat" ]; then
    IFS=" $TAB$NL"
    for path; do
      [ -e "$path" ] && identify "$path" && "$action" "$path"
    done
    return 0
  fi
  lines=$(stat -L -c "$SEP%d:%i %s %n$SEP" -- /. "$@")
  [ "$lines" ] || return
  for line in $lines; do
    IFS=" $TAB$NL" path=${line#* }
    case $line in [0-9]*) identity=${line%% *} size=${path%% *} path=${path#* } ;; *) continue ;; esac
    [ "$path" = /. ] || "$action" "$path"
  done
  return 0
}

# The same for the list $2.
each_listed() {
  local IFS="$SEP"
  each_identified "$1" $2
}

is_listed_point() {
  unescape "$5"
  [ "${text##*/}" = "${entry##*/}" ] && [ "${text%/*}/" -ef "${entry%/*}/" ]
}

# Fails with 2 when there is no telling. The list of mounts also names those that are covered, so
# the kernel is asked about this very route where it can be.
is_mount_point() {
  local entry="$1" inner
  [ ! -L "$entry" ] || return 1
  if ask_descriptor "$entry" && inner=$mount_id && ask_descriptor "${entry%/*}/"; then
    [ "$inner" != "$mount_id" ]
    return
  fi
  if [ "$mounts" ]; then
    any_mount is_listed_point
    return
  fi
  [ -f "$entry" ] || [ -d "$entry" ] || return 0
  # A bind mount from the same device shows only by being read-only.
  if is_read_only "$entry" && ! is_read_only "${entry%/*}/"; then return 0; fi
  [ "$has_stat" ] || return 2
  identify "$entry" && inner=${identity%:*} && identify "${entry%/*}/"
  [ "$inner" != "${identity%:*}" ]
}

is_read_only() {
  local outcome=''
  if [ -f "$1" ]; then
    open_path "$1" writing
  elif has rmdir; then
    # The kernel looks at the mount before it finds that there is no such name.
    from_file_error "$(rmdir -- "$1/.$mark" 2>&1)"
  fi
  was blocked read-only
}

# busybox's test goes by the mode alone.
is_writable() {
  [ -w "$1" ] && ! is_read_only "$1"
}

# Whether the mount holds $identity, is of one of the $types, and is above $below if that is set.
is_mount_of_type() {
  local type
  [ "$2" = "${identity%:*}" ] || return
  unescape "$5"
  case ${below:-$text}/ in "$text"/*) ;; *) return 1 ;; esac
  for type in $types; do
    case $3 in "$type"*) return 0 ;; esac
  done
  return 1
}

# Whether $identity is on a filesystem of one of the types $1, and mounted above $2 if that is given.
is_on() {
  local types="$1" below="${2-}"
  any_mount is_mount_of_type
}

# Whether a file server gives folder $1 to the sandbox. The root is only an image.
is_served() {
  identify "$1/" && is_on "$server_types" "$1/"
}
