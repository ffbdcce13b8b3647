#!/usr/bin/env bash
# Fuzzes a reader under ASan and UBSan. `./run fuzz` calls this after a build.
set -euo pipefail
name=${1:-} seconds=${2:-600} samples=tests/datasets/samples harness=traces
case $name in
text) seeds=("$samples"/*.txt) ;;
xls) seeds=("$samples"/binary/same_{bare,biff2}.xls) ;; # the container is libgsf's to parse
xlsx) seeds=("$samples"/xlsx_parts.xml) harness=xlsx ;;
numpy) seeds=("$samples"/binary/*.np[yz]) ;;
tdms) seeds=("$samples"/binary/*.tdms) ;;
hdf5) seeds=("$samples"/binary/*.{h5,nc,nxs}) ;;
matlab) seeds=("$samples"/binary/*.mat) ;;
model) seeds=() harness=model ;;
equations) seeds=(physics/models/*.eq) harness=equations ;;
*)
    echo "Usage: ./run fuzz text|xls|xlsx|numpy|tdms|hdf5|matlab|model|equations" \
        "[SECONDS [SEED_DIRECTORY...]]" >&2
    exit 2
    ;;
esac
work=build/fuzz/$name
rm -rf "$work"/{faults,tmp}
mkdir -p build/fuzz/objects "$work"/{corpus,faults,tmp}

# Only the readers are instrumented; the rest comes from the ordinary library.
modules=(hdf5-serial matio icu-i18n icu-uc openblas lapacke
    zlib libzip expat libgsf-1 blosc liblzf libxxhash)
read -ra flags <<<"$(pkg-config --cflags "${modules[@]}") -g -O1 -D_GNU_SOURCE -I. -Iinclude -Ibuild/generated -w"
read -ra libraries <<<"$(pkg-config --libs "${modules[@]}") -lcsv -lm -l:libgomp.so.1"
sources=(base/memory.c datasets/{text,arrays,binary,workbooks,extraction}/*.c
    datasets/{column_names,data_quality,formats,hdf5_io,sampling_metadata,table,trace,trace_read,units}.c)
[[ $name != model ]] || sources+=(model/{serializer,model_file,validate}.c)
[[ $name != equations ]] ||
    sources=(base/memory.c physics/*.c physics/equations/*.c autodiff/{graph,call,reverse}.c)
objects=()
for source in "${sources[@]}"; do
    object=build/fuzz/objects/${source//\//_}.o
    objects+=("$object")
    [[ $object -nt $source && -z $(find datasets model physics include -name '*.h' -newer "$object") ]] ||
        clang "${flags[@]}" -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
            -DDN_VERSION='"fuzz"' -c "$source" -o "$object"
done
clang "${flags[@]}" -fsanitize=fuzzer,address,undefined "tests/fuzz/fuzz_$harness.c" "${objects[@]}" \
    build/libdynode_internal.a "${libraries[@]}" -o "$work/fuzzer"

awk 'BEGIN { print "time (ms),voltage (V),current (uA)"
             for (k = 0; k < 40; k++) print k "," sin(k / 3) "," sin(k / 3 - 1) }' >"$work/seed.csv"
[[ $name != text ]] || seeds+=("$work/seed.csv")
if [[ $name == model ]]; then
    build/dynode fit "$work/seed.csv" --form delay --delays 2 --hidden 2 --iterations 2 \
        -o "$work/corpus/seed.h5" >/dev/null
else
    cp "${seeds[@]}" "$work/corpus"
fi

# The model harness lets HDF5 crash and leak in its own process, so a run continues after a fault.
export TMPDIR=$PWD/$work/tmp
export OMP_NUM_THREADS=1 ASAN_OPTIONS=allocator_may_return_null=1:symbolize=0:handle_abort=1
[[ $name != model ]] || ASAN_OPTIONS+=:detect_leaks=0
time "$work/fuzzer" -fork=1 -ignore_crashes=1 -timeout=20 -max_total_time="$seconds" \
    -artifact_prefix="$work/faults/" "$work/corpus" "${@:3}" >"$work/log" 2>&1 || true
grep '^#[0-9]*: cov' "$work/log" | tail -1

# Every fault is dynode's, except one whose innermost known frame is in HDF5 in the model harness.
for fault in "$work"/faults/*; do
    [[ -f $fault && $fault != *slow-unit* ]] || continue
    ASAN_OPTIONS+=:symbolize=1 "$work/fuzzer" -timeout=20 "$fault" >"$fault.log" 2>&1 && continue
    owner=$(grep -E '^ +#[0-9]+ ' "$fault.log" |
        grep -oE 'lib(hdf5|sz|aec)|(datasets|model|base)/' | sed -n 1p || true)
    [[ $name == model && $owner == lib* ]] || owner=dynode
    echo "$owner $fault"
done >"$work/owners"
echo "Faults by owner (listed in $work/owners):"
cut -d' ' -f1 "$work/owners" | sort | uniq -c
! grep -q '^dynode ' "$work/owners"
