#!/usr/bin/env bash
# Assembles the package in BUILD_DIRECTORY/python from the library that is already built there, for
# use with PYTHONPATH. PYTHON is an interpreter with cffi. Usage: stage.sh BUILD_DIRECTORY [PYTHON]
set -euo pipefail
source_directory=$(dirname "$(realpath "$0")")
build_directory=$(realpath "$1")
package_directory=$build_directory/python/dynode

rm -rf "$package_directory"
"${2:-python3}" "$source_directory/generate_bindings.py" "$source_directory/../include" \
    "$package_directory"
ln -s "$source_directory"/dynode/{*.py,py.typed} "$build_directory/libdynode.so" "$package_directory"
"${2:-python3}" -m compileall -q "$package_directory"
