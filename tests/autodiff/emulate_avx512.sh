#!/usr/bin/env bash
# Runs test programs on an emulated Skylake-X, for machines without AVX-512. It takes some minutes.
#
#     emulate_avx512.sh PROGRAM FILTER [PROGRAM FILTER]...
#
# It needs Debian's bochs, bochs-term, bochsbios, vgabios, xorriso and cpio, and downloads a kernel.
set -euo pipefail
directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT
mkdir -p "$directory"/{root/{proc,dev,tmp},disc/isolinux}

cat >"$directory/root/init" <<'SCRIPT'
#!/busybox sh
/busybox mount -t proc proc /proc
/busybox mount -t devtmpfs dev /dev
/busybox mkdir /dev/shm
exec >/dev/kmsg 2>&1
export DYNODE_ISA=avx512 LD_LIBRARY_PATH=/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu/openblas-openmp
/busybox grep -q avx512vl /proc/cpuinfo &&
SCRIPT
for ((; $# >= 2; )); do
    cp "$1" "$directory/root"
    ldd "$1" | grep -o '/[^ ]*' | xargs cp --dereference --parents -t "$directory/root"
    echo "/${1##*/} -j1 --filter '$2' &&" >>"$directory/root/init"
    shift 2
done
printf '%s\n' 'echo "AVX-512: passed"' '/busybox poweroff -f' >>"$directory/root/init"
chmod +x "$directory/root/init"

cd "$directory"
apt-get download -qq isolinux syslinux-common busybox-static \
    "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ && !found++ { print $2 }')"
for package in *.deb; do dpkg -x "$package" packages; done
cp packages/bin/busybox root
cp packages/boot/vmlinuz* disc/kernel
cp packages/usr/lib/{ISOLINUX/isolinux.bin,syslinux/modules/bios/ldlinux.c32} disc/isolinux
(cd root && find . | cpio --quiet -o -H newc) >disc/initrd
# Bochs reports sizes of the compacted XSAVE area that Linux rejects.
echo 'default /kernel initrd=/initrd console=ttyS0 mitigations=off cryptomgr.notests printk.devkmsg=on' \
    'clearcpuid=xsaves,xsavec,pku' >disc/isolinux/isolinux.cfg
xorriso -as mkisofs -quiet -o disc.iso -b isolinux/isolinux.bin -no-emul-boot -boot-info-table \
    -boot-load-size 4 disc
cat >bochsrc <<'CONFIGURATION'
cpu: model=corei7_skylake_x, ips=200000000
megs: 1024
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.log
display_library: term
sound: driver=dummy
log: bochs.log
CONFIGURATION
echo continue >debugger_commands
# Bochs draws its screen on a pseudo-terminal, and blocks unless that is read.
TERM=xterm timeout -s KILL 1800 stdbuf -oL bochs -q -f bochsrc -rc debugger_commands </dev/null 2>&1 |
    while read -r line; do
        if [[ $line =~ connected\ to\ screen\ \"(/dev/pts/[0-9]+) ]]; then
            cat "${BASH_REMATCH[1]}" &>/dev/null &
        fi
    done || true
sed -n '/Run \/init/,$p' serial.log
grep -q 'AVX-512: passed' serial.log
