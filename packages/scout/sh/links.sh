# Nothing lists a file's other names, so its device is searched, from each mount's top down.

is_on_sought_device() {
  case " $hard_linked" in *" ${identity%:*}:"*) ;; *) return 1 ;; esac
}

add_top() {
  [ -d "$1/" ] && identify "$1/" && is_on_sought_device || return
  [ "$purpose" = writing ] && is_read_only "$1/" && return
  level=$level$1$SEP
}

# Tries the hard links in folder $1, and adds its folders to $level.
search_folder() {
  local IFS="$SEP" lines line path
  case $1 in /usr | /lib | /lib64 | /sys | /proc) return ;; esac
  [ -z "$opened$is_cut" ] && ! is_among "$1" "$seen" || return
  seen=$seen$1$SEP
  [ $((folders_left -= 1)) -ge 0 ] || is_cut=1
  # Without a line for the root, the names were too many for one command.
  lines=$(set +f && stat -c "$SEP%d:%i %n$SEP" -- / "$1"/* "$1"/.[!.]* "$1"/..?*)
  [ "$lines" ] || is_cut=1
  for line in $lines; do
    IFS=" $TAB$NL"
    case $line in [0-9]*) identity=${line%% *} path=${line#* } ;; *) continue ;; esac
    [ "$path" != / ] || continue
    [ $((left -= 1)) -ge 0 ] || { is_cut=1 && return; }
    if is_known "$hard_linked"; then
      open_existing "$path"
    elif [ -d "$path" ] && [ ! -L "$path" ] && is_on_sought_device; then
      level=$level$path$SEP
    fi
  done
}

try_hard_links() {
  local level='' above seen='' is_cut='' folders_left=500 left=10000
  if [ -z "$has_stat" ]; then
    is unable "needs stat to find a hard link" && keep
    return
  fi
  each "$places" add_top
  while [ "$level" ]; do
    above=$level level=''
    each "$above" search_folder
  done
  [ -z "$is_cut" ] || { is failed "too many files to search" && keep; }
}
