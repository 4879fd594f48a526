#!/usr/bin/env bash
# install-packages.sh build|test|lint|clang|cross...: installs what is missing of each group, on Debian or Ubuntu.
# GCC and CMake are left to the user, since most distributions have older ones than ovtrim needs.
set -euo pipefail

declare -A groups=(
  [build]="binutils libc6-dev ninja-build python3 libcli11-dev libfmt-dev libhwy-dev libpugixml-dev libspdlog-dev
           libdnnl-dev nlohmann-json3-dev"
  [test]="ccache dpkg-dev file libgmock-dev libgtest-dev make pkg-config python3-venv qemu-user time"
  [lint]="clang-format-22 clang-tidy-22 git python3-venv"
  [clang]="clang-22 libclang-rt-22-dev llvm-22"
  [cross]="g++-aarch64-linux-gnu qemu-user"
)

wanted=()
for group in "$@"; do
  # shellcheck disable=SC2206  # the list is meant to be split
  wanted+=(${groups[$group]:?is no group; choose build, test, lint, clang or cross})
done

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu, so make sure that you have the likes of: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "As root, run: apt-get update && apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
