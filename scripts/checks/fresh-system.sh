#!/usr/bin/env bash
# fresh-system.sh [SUITE [MIRROR]]: runs the README's two commands on what is committed, in a minimal Debian root, to
# find install steps that are missing. It needs root. The chroot gets the host's settings for apt and pip.
source "$(dirname "$0")/../common.sh"

command -v debootstrap >/dev/null || { echo "Install debootstrap first." >&2; exit 1; }
root=$(mktemp -d "${TMPDIR:-/var/tmp}/ovtrim-root.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

debootstrap --variant=minbase --include=ca-certificates "${1:-bookworm}" "$root" ${2:+"$2"}
for file in /etc/hosts /etc/resolv.conf /etc/pip.conf /etc/apt/apt.conf.d/*prox* /etc/ssl/certs/ca-certificates.crt; do
  [[ ! -f $file ]] || cp -L "$file" "$root$file"
done
git archive --prefix=ovtrim/ HEAD | tar -x -C "$root"

# The mount lives in a namespace of its own, and ends with it.
unshare --mount-proc="$root/proc" --pid --fork chroot "$root" \
  env HOME=/root TMPDIR=/tmp PATH=/usr/sbin:/usr/bin:/sbin:/bin bash -c 'cd /ovtrim && scripts/quickstart.sh && scripts/test.sh'
