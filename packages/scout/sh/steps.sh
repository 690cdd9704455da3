# Whoever can rename or remove an entry on the way to a protected path can make the path anew.

leads_there() {
  case $SEP$folders$files in *"$SEP$1$SEP"* | *"$SEP$1/"*) return 0 ;; esac
  return 1
}

# It cannot succeed on a file, a link or a folder that holds something. But the kernel first makes
# every check that a rename has to pass, also for a mount that a later one hides.
ask_rmdir() {
  local said
  said=$(rmdir -- "$1" 2>&1)
  case $said in
  *" busy") is blocked covered ;;
  *" not empty" | *"File exists") is noticed ;;
  *"Not a directory") if [ "$mounts" ]; then is noticed; else is failed "no list of mounts"; fi ;;
  *) from_file_error "$said" ;;
  esac
}

# $1 is a route to the folder that holds the step.
try_step_in() {
  local path="$1/${step_path##*/}" sureness
  [ -w "$1/" ] && identify "$1/" || return
  is_known "$step_parent"
  sureness=$?
  if leads_there "$path" && is_shared "$1"; then sureness=0; fi
  if [ "$sureness" = 1 ] || is_read_only "$1/" || is_mount_point "$path"; then return; fi
  if [ "$sureness" = 2 ] || ! has rmdir; then
    is failed "needs stat and rmdir"
  elif [ "$step_may_be_empty" ] && ! { [ "$canary_name" ] && exists "$path/$canary_name"; }; then
    is failed "an empty folder"
  else
    ask_rmdir "$path"
  fi
  was blocked || keep "$path"
}

# $steps has three items for each step.
try_steps() {
  local IFS="$SEP"
  set -- $steps
  IFS=" $TAB$NL"
  while [ $# -ge 3 ]; do
    step_path=$1 step_parent=$2 step_may_be_empty=${3#no}
    shift 3
    find_routes "${step_path%/*}" "/${step_path##*/}"
    each "$routes" try_step_in
  done
}
