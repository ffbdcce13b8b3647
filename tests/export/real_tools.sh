#!/usr/bin/env bash
# Installs the tools that the OSDI, Verilog-A, FMU and Cortex-M4 checks need on Debian, and runs the
# tests that use them. Arguments go to Criterion; with --install-only nothing is run.
set -euo pipefail
build=$(realpath -m "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../build")

log_step() { printf '== %s\n' "$*" >&2; }

run_as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# ngspice brings the shared libraries that the newer version needs too.
install_packages() {
    local package missing=()
    for package in ngspice adms gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    log_step "Installing missing Debian packages: ${missing[*]}"
    run_as_root apt-get update -qq
    run_as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

find_mirror() {
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Origin: Debian' 'Label: Debian' |
        grep -v -- '-[a-z]*$' | sort -u
}

# Debian 12's ngspice has no OSDI. A newer one is unpacked from the backports of the mirror that apt
# already uses, with package lists of its own, so that the system's stay as they are.
unpack_newer_ngspice() (
    find_mirror >/dev/null || run_as_root apt-get update -qq
    read -r mirror release < <(find_mirror)
    mkdir -p "$1/lists/partial" && cd "$1"
    echo "deb $mirror $release-backports main" >sources.list
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" download "ngspice/$release-backports"
    dpkg -x ngspice_*.deb .
    # An empty start-up file keeps it from loading the code models of the system's version.
    : >spinit
    printf '#!/bin/sh\nSPICE_SCRIPTS=%q exec %q "$@"\n' "$PWD" "$PWD/usr/bin/ngspice" >ngspice
    chmod +x ngspice
)

# Debian 12 has no FMPy.
install_fmpy() {
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$1" --channel conda-forge fmpy-base
    else
        log_step "Install micromamba, or name a Python with FMPy in DYNODE_PYTHON"
        return 1
    fi
}

install_packages
if [[ -z ${DYNODE_OSDI_NGSPICE:-} ]]; then
    export DYNODE_OSDI_NGSPICE=$build/ngspice/ngspice
    [[ -x $DYNODE_OSDI_NGSPICE ]] || {
        log_step "Unpacking an ngspice with OSDI into build/ngspice"
        unpack_newer_ngspice "$build/ngspice"
    }
fi
if [[ -z ${DYNODE_PYTHON:-} ]]; then
    export DYNODE_PYTHON=$build/fmpy/bin/python
    [[ -x $DYNODE_PYTHON ]] || {
        log_step "Installing FMPy from conda-forge into build/fmpy"
        install_fmpy "$build/fmpy"
    }
fi

[[ ${1:-} == --install-only ]] ||
    OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 "$build/test_export" --filter 'external_*/*' "$@"
