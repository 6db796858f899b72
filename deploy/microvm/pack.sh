#!/bin/sh
# Makes an image for the microvm backend: sh pack.sh ROOT OUT
#
# ROOT is a folder that holds a Linux system with sh and python3 (3.11 or later). The kernel is
# Debian's, from this machine, which needs the packages
#     linux-image-cloud-amd64 busybox-static cpio kmod lz4 squashfs-tools
set -eu
PATH=$PATH:/usr/sbin:/sbin # modprobe is not on an ordinary user's path
command -v modprobe >/dev/null || { echo "modprobe is missing. Install kmod." >&2; exit 1; }
root=${1:?Usage: sh pack.sh ROOT OUT} out=${2:?Usage: sh pack.sh ROOT OUT}
here=$(dirname "$0")
kernel=$(ls -v /boot/vmlinuz-*-cloud-amd64 | tail -n 1)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out" "$work/dev" "$work/modules" "$work/root"

# Firecracker boots only a kernel that is not compressed. The boot header says where that lies.
field() { od -An -t "u$2" -j "$1" -N "$2" "$kernel" | tr -d ' '; }
start=$((($(field 497 1) + 1) * 512 + $(field 584 4)))
case $(field "$start" 1) in
    2) expand="lz4 -dc" ;;
    40) expand="zstd -dc" ;;
    *) expand="xz -dc" ;;
esac
tail -c "+$((start + 1))" "$kernel" | head -c "$(($(field 588 4) - 4))" | $expand >"$out/vmlinux"

# Numbered, so that each module is loaded after those that it needs.
modprobe --set-version "${kernel#/boot/vmlinuz-}" --show-depends --all \
    virtio_mmio virtio_console virtio_blk vmw_vsock_virtio_transport squashfs |
    awk '$1 == "insmod" && !seen[$2]++ { print 100 + NR, $2 }' |
    while read -r number module; do cp "$module" "$work/modules/$number-${module##*/}"; done
cp /bin/busybox "$here/agent.py" "$work"
install -m 755 "$here/init" "$work"
(cd "$work" && find . | cpio --quiet --create --format=newc --owner=0:0) >"$out/initrd"

mkdir -p "$root/dev" "$root/proc" "$root/tmp" "$root/workings"
mksquashfs "$root" "$out/root.squashfs" -noappend -all-root -root-mode 755 -comp lz4 -quiet -no-progress
