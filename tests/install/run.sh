#!/usr/bin/env bash
# Uses dynode from outside the checkout, in every way that it can be installed. `./run test-install`
# calls this after a build. Usage: run.sh [installed|package|fetched|arm64]...
set -euo pipefail
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r tests/install/consumer "$work"
cd "$work"

print_status() { printf '== %s\n' "$*" >&2; }

# run_workflow DYNODE: leaves trace.csv for the programs below.
run_workflow() {
    "$1" simulate sefet --wave training:-1V,3V,400ms,4s --noise 0.5% -o trace.csv
    "$1" fit trace.csv --effort quick -o fitted.h5
    "$1" eval fitted.h5 trace.csv --json | jq -e '.nrmse < 0.1'
    "$1" export fitted.h5 --to c -o fitted.h
    cc -fsyntax-only fitted.h
} >/dev/null

# The library must give what the command gave.
run_program() {
    rm -f model.h5 response.csv device.h
    "$1" trace.csv
    cmp model.h5 fitted.h5
    test -s response.csv
    cc -fsyntax-only device.h
}

# build_consumer DIRECTORY CMAKE_OPTION...
build_consumer() {
    cmake -S consumer -G Ninja --log-level=WARNING -B "$@" >/dev/null
    cmake --build "$1" | { grep -v '^\[' || true; }
    run_workflow "$(cat "$1/command.txt")"
    run_program "$1/with_shared"
    run_program "$1/with_static"
}

# check_symbols PREFIX: both libraries define what the headers declare, and nothing else.
check_symbols() {
    cat "$1"/include/dynode/{,util/,report/}*.h | tr "\n" " " |
        grep -oP '(?<!define )DN_API [^;]*?\Kdn_\w+(?=\()' | sort >declared.txt
    nm --defined-only -j -D "$(find "$1" -name libdynode.so)" | sort | diff declared.txt -
    nm --defined-only -j -g "$(find "$1" -name libdynode.a)" | sort | diff declared.txt -
}

# check_headers PREFIX: each stands alone, in C and C++, and is in the umbrella header.
check_headers() {
    local header
    for header in "$1"/include/dynode/*.h; do
        cc -std=c11 -Wall -Wextra -pedantic -Werror -fsyntax-only -I"$1/include" "$header"
        [[ $header == */dynode.h ]] || grep "/${header##*/}" "$1/include/dynode/dynode.h" >/dev/null
    done
    c++ -Wall -Werror -fsyntax-only -I"$1/include" -x c++ "$1/include/dynode/dynode.h"
}

installed() {
    print_status "cmake --install, then find_package, pkg-config and the manual's Python"
    cmake --install "$root/build" --prefix "$work/first" >/dev/null
    mv first prefix # nothing may remember where it was put
    check_symbols prefix
    check_headers prefix
    mandoc -T lint -W error prefix/share/man/man1/dynode.1
    bash -n prefix/share/bash-completion/completions/dynode
    build_consumer found -DCMAKE_PREFIX_PATH="$work/prefix"

    local library flags
    library=$(dirname "$(find "$work/prefix" -name libdynode.so)")
    read -ra flags < <(PKG_CONFIG_PATH=$library/pkgconfig pkg-config --cflags --libs dynode)
    cc consumer/fit_and_export.c "${flags[@]}" -o with_shared
    LD_LIBRARY_PATH=$library run_program ./with_shared
    read -ra flags < <(PKG_CONFIG_PATH=$library/pkgconfig pkg-config --static --cflags --libs dynode)
    cc consumer/fit_and_export.c "${flags[@]/#-ldynode/-l:libdynode.a}" -o with_static
    run_program ./with_static

    LD_LIBRARY_PATH=$library python3 consumer/ctypes_example.py | grep -c ' V .* A$' | grep -x 10 >/dev/null
}

package() {
    print_status "The Debian package"
    cpack --config "$root/build/CPackConfig.cmake" -B deb >/dev/null
    dpkg-deb --field deb/dynode_*.deb Depends | grep 'libhdf5.*libopenblas'
    apt-get install --simulate ./deb/dynode_*.deb >/dev/null
    dpkg-deb --extract deb/dynode_*.deb unpacked
    check_symbols unpacked/usr
    run_workflow unpacked/usr/bin/dynode
}

fetched() {
    print_status "FetchContent of the last commit, built by Clang without MPI"
    build_consumer fetching -DDYNODE_URL="file://$root" -DDYNODE_TAG="$(git -C "$root" rev-parse HEAD)" \
        -DCMAKE_C_COMPILER=clang -DDYNODE_WERROR=ON -DDYNODE_MPI=OFF
}

# The other libraries' headers are this machine's, so this compiles but cannot link.
arm64() {
    print_status "Compiling for 64-bit Arm"
    local target='--target=aarch64-linux-gnu -Werror -O0 -isystem /usr/aarch64-linux-gnu/include'
    target+=" -idirafter /usr/include -idirafter /usr/include/$(cc -print-multiarch)"
    jq -r --arg target "$target" '.[]
        | select((.file | test("/(tests|bench)/|\\.cpp$") | not) and (.command | test("-mavx") | not))
        | .command | sub("^\\S+"; "clang") | sub(" -o \\S+"; " \($target) -o /dev/null")
        | gsub(" -(fno-tree-loop-distribute-patterns|fschedule-insns|fsched-pressure|Wno-format-truncation)"; "")' "$root/build/compile_commands.json" |
        xargs -d '\n' -n 1 -P "$(nproc)" sh -c
}

(($#)) || set -- installed package fetched arm64
for check; do
    case $check in
    installed | package | fetched | arm64) "$check" ;;
    *)
        echo "Usage: ./run test-install [installed|package|fetched|arm64]..." >&2
        exit 2
        ;;
    esac
done
print_status "Passed: $*"
