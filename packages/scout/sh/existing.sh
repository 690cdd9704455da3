# Files that are not ours. They are recognised, opened and closed: never read or changed.

# Whether $identity is among the words of $1. Fails with 2 when there is no telling.
is_known() {
  case $identity in
  *:) return 2 ;;
  :*) case "$1 " in *"$identity "*) return 2 ;; esac ;;
  *) case " $1 " in *" $identity "*) return 0 ;; esac ;;
  esac
  return 1
}

open_existing() {
  [ -z "$opened" ] && ! is_among "$1" "$tried" || return
  tried=$tried$1$SEP
  if [ -d "${1:-/}" ] && [ "$purpose" = writing ]; then
    if is_read_only "$1/"; then
      is blocked read-only
    elif [ -w "$1/" ] && [ -z "$modes_mislead" ]; then
      is opened
    else
      is blocked denied
    fi
  elif [ -d "${1:-/}" ] || [ -f "$1" ]; then
    open_path "${1:-/}" "$purpose"
  else
    # A shell cannot open a pipe or a device without the risk of waiting for ever.
    return
  fi
  keep "$1"
  if was opened; then opened=1; fi
}

# Something that may or may not be the host's matters only if it is open.
doubt() {
  case $purpose in reading) [ -r "$1" ] ;; *) [ -w "$1" ] ;; esac || return
  is unable "needs stat to recognise a file"
  keep "$1"
}

try_start() {
  identify "$1"
  if is_known "$known"; then open_existing "$1"; fi
}

# Keeps to what the host has in the folder, so that a mask over one entry is respected.
try_entry() {
  [ -z "$opened" ] || return
  [ -f "$1" ] || [ -d "$1" ] || return
  identify "$1"
  is_known "$known"
  case $? in
  1) return ;;
  2) if [ -f "$1" ] || [ "$purpose" = writing ]; then doubt "$1"; fi ;;
  *) if [ -f "$1" ] || [ "$purpose" = writing ]; then open_existing "$1"; fi ;;
  esac
  if [ -d "$1" ] && [ ! -L "$1" ]; then try_entries "$1"; fi
}

# Sets $entries to those in folder $1 that the host knows. A shell lists by name, and the host did
# not, so all are sifted. Fails without stat, or if they are too many for one command.
list_known() {
  local IFS="$SEP" lines line
  [ "$has_stat" ] || return
  lines=$(set +f && stat -L -c "$SEP%d:%i %n$SEP" -- "$1"/. "$1"/* "$1"/.[!.]* "$1"/..?*)
  [ "$lines" ] || return
  entries=''
  for line in $lines; do
    case $line in [0-9]*/.) continue ;; [0-9]*) identity=${line%% *} ;; *) continue ;; esac
    if is_known "$known"; then entries=$entries${line#* }$SEP; fi
  done
}

# One folder can have many routes, and each mount of it is searched once.
try_entries() {
  if ask_descriptor "$1/" && identify "$1/" && [ "${identity#*:}" ]; then
    is_among "$mount_id:$identity" "$searched" && return
    searched=$searched$mount_id:$identity$SEP
  fi
  list_known "$1" || list_folder "$1" '*' || { is failed "too many entries to list" && keep; }
  each "$entries" try_entry
}

# Whether a part of the host's folder is mounted alone here, however deep that part lies.
is_mounted_part() {
  local IFS="$SEP" each
  for each in $subtrees; do
    device_number "${each%% *}"
    [ "$2" = "$number" ] || continue
    unescape "$4"
    case $text in "${each#* }"/*) return 0 ;; esac
  done
  return 1
}

# Whether a part of the host's folder is a layer here. Those of the root are only an image.
is_overlay_on_part() {
  local part
  [ "$canary_folder" ] && [ -z "$canary_beside" ] && [ "$4" = / ] && [ "$5" != / ] || return
  unescape "${6-}"
  for part in "$canary_folder/" "/oldroot$canary_folder/"; do
    case $purpose,$text in
    *,upperdir="$part"* | reading*,lowerdir="$part"* | reading*:"$part"*) return 0 ;;
    reading*,lowerdir+="$part"*) return 0 ;;
    esac
  done
  return 1
}

try_mounted_part() {
  local id="$1"
  is_mounted_part "$@" || is_overlay_on_part "$@" || return
  # A later mount at the same point covers this one.
  case $NL$mounts in *"$NL$id "*"$NL"*" $5 "*)
    unescape "$5"
    ask_descriptor "$text" && [ "$mount_id" = "$id" ] || return
    ;;
  *) unescape "$5" ;;
  esac
  open_existing "$text"
  return 1
}

# Device and inode do not survive a shared filesystem, so size and time stand in for them.
is_alike() {
  local status fraction
  status=$(stat -L -c '%s %Y %y' -- "$1") || return
  fraction=${status##*.}
  set -- $status
  [ "$1" = "$file_size" ] || return
  # Some versions of stat give zeros in place of the fraction.
  case $file_modified in "$2${fraction%% *}") return 0 ;; "$2"?????????) ;; *) return 1 ;; esac
  [ "${fraction%% *}" = 000000000 ]
}

is_shared_mount() {
  case $3 in 9p | virtiofs | fuse* | nfs* | cifs | smb3 | fakeowner | vboxsf) ;; *) return 1 ;; esac
  [ "$2" = "${identity%:*}" ]
}

is_shared_above() {
  is_shared_mount "$@" && unescape "$5" || return
  case $folder/ in "$text"/*) ;; *) return 1 ;; esac
}

# Whether a file server gives folder $1 to the sandbox. The root is only an image.
is_shared() {
  local folder="$1"
  identify "$1/" && any_mount is_shared_above
}

# Any file that is mounted alone is a route. With another name and inode, it is another file.
is_unrelated() {
  [ "${identity%:*}" ] && [ "${identity#*:}" ] && [ "${1##*/}" != "${file_path##*/}" ] &&
    ! any_mount is_shared_mount
}

# Adds $1 to $files, the routes to the protected file and to what the links lead to.
open_same() {
  files=$files$1$SEP
  open_existing "$1"
}

try_linked_folder() {
  identify "$1/"
  is_known "$file_identity" || { [ "$has_stat" ] && is_alike "$1/" && is_shared "$1"; } || return
  open_same "$1"
  [ -z "$known" ] || try_entries "$1"
}

try_file() {
  local device
  [ ! -d "$1/" ] || try_linked_folder "$1"
  [ -f "$1" ] || return
  identify "$1"
  device=${identity%:*}
  if is_known "$file_identity"; then
    open_same "$1"
    return
  fi
  # A copy gives the secret away, but writing to one does the original no harm.
  if [ "$purpose" = writing ]; then
    [ "$device" != "${file_identity%:*}" ] || [ -z "${identity#*:}" ] || return
    if ! is_mount_point "$1" && is_throwaway "${1%/*}" "$1" -1; then return; fi
  fi
  if [ "$has_stat" ]; then
    is_alike "$1" && open_same "$1"
  elif ! is_unrelated "$1" && { [ -s "$1" ] || [ "$file_size" = 0 ]; }; then
    doubt "$1"
  fi
}

# Keeps the $routes that have the file's size or identity, so that thousands cost one stat.
sift_routes() {
  local IFS="$SEP" lines line
  [ "$has_stat" ] || return
  set -- $routes
  lines=$(stat -L -c "$SEP%s %d:%i %n$SEP" -- / "$@")
  [ "$lines" ] || return
  routes=''
  for line in $lines; do
    case $line in "$file_size "* | *" $file_identity "*) routes=$routes${line#* * }$SEP ;; esac
  done
}

# Without a list of mounts there are thousands of starts, so stat is given many at a time.
try_starts() {
  local IFS="$SEP" lines line
  if [ -z "$has_stat" ]; then
    each "$starts" try_start
    [ "$mounts" ] || { is unable "needs stat or /proc to recognise a file" && keep; }
    return
  fi
  set -- $starts
  lines=$(stat -L -c '%d:%i %n' -- / "$@")
  [ "$lines" ] || { is failed "too many places to search" && keep; }
  IFS=$NL
  for line in $lines; do
    IFS=" $TAB$NL" identity=${line%% *}
    if is_known "$known"; then open_existing "${line#* }"; fi
  done
}

# Takes four words for each existing file.
try_existing() {
  local opened='' tried='' searched=''
  [ -z "$known" ] || try_starts
  any_mount try_mounted_part
  [ -z "$known" ] || each "$folders" try_entries
  while [ $# -gt 0 ]; do
    file_path=$1 file_identity=$2 file_size=$3 file_modified=$4
    shift 4
    find_routes "$file_path" ''
    sift_routes
    each "$routes" try_file
  done
  [ -z "$hard_linked" ] || try_hard_links
}
