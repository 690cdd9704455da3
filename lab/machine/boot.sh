#!/bin/sh
# Builds the made-up machine in fresh namespaces, then runs a command in it.
# Usage: boot.sh CHECKOUT NODE OUTER_NAMESPACES COMMAND...
# LAB_PGLITE names the folder of that package, where it may lie outside the checkout.
set -eu
checkout=$1 node=$2 outer=$3
shift 3

# The new root is assembled over /tmp, which may be where the checkout or Node lives.
exec 7<"$checkout" 8<"$node"
if [ -n "${LAB_PGLITE:-}" ]; then exec 9<"$LAB_PGLITE"; fi
root=/tmp
mount -t tmpfs -o mode=755 lab "$root"
cd "$root"
mkdir -p dev/pts dev/shm etc home/operator opt/bin opt/fencewalk outer proc run srv tmp usr var/tmp
chmod 1777 dev/shm tmp var/tmp
ln -s ../run var/run

read_only() {
  mount --no-canonicalize --rbind "$1" "$root/$2"
  mount -o remount,bind,ro "$root/$2"
}

read_only /usr usr
read_only /proc/self/fd/7 opt/fencewalk
touch opt/bin/node
read_only /proc/self/fd/8 opt/bin/node
if [ -n "${LAB_PGLITE:-}" ]; then
  mkdir -p opt/node_modules/@electric-sql/pglite
  read_only /proc/self/fd/9 opt/node_modules/@electric-sql/pglite
fi
exec 7<&- 8<&- 9<&-

for name in bin sbin lib lib32 lib64; do
  if [ -L "/$name" ]; then
    cp -P "/$name" "$name"
  elif [ -d "/$name" ]; then
    mkdir "$name"
    read_only "/$name" "$name"
  fi
done

for device in null zero full random urandom tty; do
  touch "dev/$device"
  mount --bind "/dev/$device" "dev/$device"
done
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
mount -t proc proc proc
# Only a lab for engines has /sys, which cannot be mounted once the real one is out of sight.
if [ -n "${LAB_CGROUPS:-}" ]; then
  mkdir sys
  mount -t sysfs sysfs sys
  # The firmware would tell the product which cloud the real machine is in. As with /proc below,
  # an uncovered /sys is kept out of reach, so that containers can mount their own.
  if [ -d sys/devices/virtual/dmi ]; then
    mkdir -p run/spare/sys
    mount -t sysfs sysfs run/spare/sys
    mount -t tmpfs -o mode=755 firmware sys/devices/virtual/dmi
    mkdir sys/devices/virtual/dmi/id
    echo 'Fencewalk lab' >sys/devices/virtual/dmi/id/sys_vendor
  fi
fi

# Programs in /usr do not start without these, and they say nothing about the real machine's owner.
for name in ld.so.cache alternatives fonts chromium.d; do
  if [ -e "/etc/$name" ]; then cp -RP "/etc/$name" etc/; fi
done
printf 'root:x:0:0::/home/operator:/bin/sh\nservice:x:1000:1000::/tmp:/bin/sh\n' >etc/passwd
printf 'nobody:x:65534:65534::/:/bin/false\n' >>etc/passwd
printf 'root:x:0:\nservice:x:1000:\nnogroup:x:65534:\n' >etc/group
printf '127.0.0.1 localhost lab\n::1 localhost\n' >etc/hosts
printf 'nameserver 127.0.0.1\n' >etc/resolv.conf
# As on any machine. Without it, each Node searches all time zones for its own.
ln -s /usr/share/zoneinfo/Etc/UTC etc/localtime
printf 'hosts: files dns\n' >etc/nsswitch.conf
printf 'icmp 1\ntcp 6\nudp 17\nipv6-icmp 58\n' >etc/protocols
printf '%s\n' "$outer" >etc/fencewalk-lab

pivot_root . outer
cd /opt/fencewalk
umount --lazy /outer
rmdir /outer
echo lab 2>/dev/null >/proc/sys/kernel/hostname || true
ip link set lo up

# If the lab is started by root, these are the real machine's, and a probe may not even open them.
# The kernel mounts a new /proc only while an uncovered one exists, so one is kept out of reach.
mkdir -p /run/spare/proc
mount -t proc proc /run/spare/proc
mount -t tmpfs -o ro cover /run/spare
for path in /proc/sys/kernel /proc/sysrq-trigger; do
  if [ -e "$path" ]; then mount -o bind,ro "$path" "$path"; fi
done

# The shell stays as process 1: it reaps orphans, and its exit ends everything in the lab.
unset OLDPWD LAB_PGLITE
status=0
"$@" || status=$?
exit "$status"
