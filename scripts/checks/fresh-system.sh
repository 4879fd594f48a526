#!/usr/bin/env bash
# fresh-system.sh [SUITE [MIRROR]]: runs the README's two commands on what is committed, in a minimal Debian root, to
# find install steps that are missing. It needs root. The chroot gets the host's settings for apt and pip.
source "$(dirname "$0")/../common.sh"

command -v debootstrap >/dev/null || { echo "Install debootstrap first." >&2; exit 1; }
root=$(mktemp -d "${TMPDIR:-/var/tmp}/ovtrim-root.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

# The README leaves GCC and CMake to the user.
debootstrap --variant=minbase --include=ca-certificates,g++ "${1:-sid}" "$root" ${2:+"$2"}
python3 -m pip install -q --target "$root/opt" 'cmake>=4.4'
for file in /etc/hosts /etc/resolv.conf /etc/pip.conf /etc/apt/apt.conf.d/*prox* /etc/ssl/certs/ca-certificates.crt; do
  [[ ! -f $file ]] || cp -L "$file" "$root$file"
done
git archive --prefix=ovtrim/ HEAD | tar -x -C "$root"

# The mount lives in a namespace of its own, and ends with it.
unshare --mount-proc="$root/proc" --pid --fork chroot "$root" \
  env HOME=/root TMPDIR=/tmp PATH=/opt/cmake/data/bin:/usr/sbin:/usr/bin \
  bash -c 'cd /ovtrim && scripts/quickstart.sh && scripts/test.sh'
