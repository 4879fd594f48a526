#!/usr/bin/env bash
# fresh-system.sh [SUITE [MIRROR]]: runs the README's two commands on what is committed, in a minimal Debian root, to
# find install steps that are missing. It needs root. The chroot gets the host's settings for apt and pip.
source "$(dirname "$0")/../common.sh"

hash debootstrap micromamba || { echo "Install debootstrap and micromamba first." >&2; exit 1; }
root=$(mktemp -d "${TMPDIR:-/var/tmp}/ovtrim-root.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

debootstrap --variant=minbase --include=ca-certificates "${1:-bookworm}" "$root" ${2:+"$2"}

# The README leaves GCC and CMake to the user. These come from conda-forge, and build against Debian's libraries.
micromamba create -q -y -p "$root/opt/tools" -c conda-forge 'gxx_impl_linux-64>=16' 'cmake>=4.4'
ln -s /opt/tools/bin/{cmake,cpack,ctest} "$root/usr/local/bin"
for names in cc:gcc gcc:gcc c++:g++ g++:g++; do
  printf '#!/bin/sh\nexec /opt/tools/bin/x86_64-conda-linux-gnu-%s --sysroot=/ "$@"\n' "${names#*:}" |
    install /dev/stdin "$root/usr/local/bin/${names%:*}"
done
cp -a "$root"/opt/tools/lib/lib{stdc++,gcc_s}.so.* "$root/usr/local/lib"
chroot "$root" ldconfig

for file in /etc/hosts /etc/resolv.conf /etc/pip.conf /etc/apt/apt.conf.d/*prox* /etc/ssl/certs/ca-certificates.crt; do
  [[ ! -f $file ]] || cp -L "$file" "$root$file"
done
git archive --prefix=checkout/ HEAD | tar -x -C "$root"

# The mounts live in a namespace of their own, and end with it.
unshare --mount-proc="$root/proc" --pid --fork chroot "$root" \
  env HOME=/root TMPDIR=/tmp PATH=/usr/local/bin:/usr/sbin:/usr/bin bash -ec '
  mount -t devpts devpts /dev/pts
  mount -t sysfs -o ro sysfs /sys
  cd /checkout
  scripts/quickstart.sh
  scripts/test.sh'
