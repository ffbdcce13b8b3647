#!/usr/bin/env bash
# Runs the named benchmarks (bench/bench_NAME.py), or all of them. `./run bench` calls this.
set -euo pipefail
bench_directory=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
environment=$bench_directory/../build/references

if [[ -z ${DYNODE_PEER_PYTHON:-} ]]; then
    if [[ ! -x $environment/bin/python ]] && command -v micromamba >/dev/null; then
        echo "== Installing the reference implementations from conda-forge into build/references" >&2
        micromamba create --quiet --yes --prefix "$environment" --channel conda-forge python=3.12 \
            jax 'jaxlib=*=cpu*' optax pytorch-cpu torchdiffeq pandas h5py casadi lmfit openpyxl
        # The Diffrax of conda-forge needs an older JAX.
        micromamba create --quiet --yes --prefix "$environment-diffrax" --channel conda-forge \
            python=3.12 diffrax 'jax<0.4.36' 'jaxlib=*=cpu*' 'equinox<0.11.11' h5py
    fi
    [[ ! -x $environment/bin/python ]] || export DYNODE_PEER_PYTHON=$environment/bin/python
    [[ ! -x $environment-diffrax/bin/python ]] || export DYNODE_DIFFRAX_PYTHON=$environment-diffrax/bin/python
fi

scripts=("$bench_directory"/bench_*.py)
(($# == 0)) || scripts=()
for name in "$@"; do
    if [[ ! -f $bench_directory/bench_$name.py ]]; then
        echo "There is no benchmark '$name'. The benchmarks are:" >&2
        basename -s .py "$bench_directory"/bench_*.py | cut -d_ -f2- >&2
        exit 2
    fi
    scripts+=("$bench_directory/bench_$name.py")
done

grep -m1 'model name' /proc/cpuinfo | cut -d: -f2- | xargs echo "$(nproc) cores:"
for script in "${scripts[@]}"; do
    python3 -B "$script"
done
