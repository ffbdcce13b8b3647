#!/usr/bin/env bash
# Tests the Python package against the library and the command in BUILD_DIRECTORY.
# Usage: run.sh BUILD_DIRECTORY [PYTEST_ARGUMENT]...    or    run.sh --list-packages
# DYNODE_TEST_PYTHON names another interpreter than Debian's.
set -euo pipefail

if [[ $1 == --list-packages ]]; then
    echo python3-{cffi,numpy,pytest,pandas,scipy,matplotlib,h5py,xarray}
    exit
fi

build_directory=$(realpath "$1")
python=${DYNODE_TEST_PYTHON:-/usr/bin/python3}
cd "$(dirname "$0")/../.."
python/stage.sh "$build_directory" "$python"
PATH=$build_directory:$PATH PYTHONPATH=$build_directory/python MPLBACKEND=agg \
    exec "$python" -m pytest --quiet -o "cache_dir=$build_directory/pytest" "${@:2}"
