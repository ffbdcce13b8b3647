#!/usr/bin/env bash
# Fits a simulated device, scores the model, exports it and runs the export, in the current directory.
set -euo pipefail
sources=$(dirname "${BASH_SOURCE[0]}")/demo

run_step() {
    local word
    printf '\n$'
    for word in "$@"; do
        if [[ $word == *' '* ]]; then printf " '%s'" "$word"; else printf ' %s' "$word"; fi
    done
    echo
    "$@"
}

echo "Simulating a transistor under two waveforms, with 0.5 % noise."
run_step dynode simulate sefet --wave training:-1V,3V,400ms,4s --noise 0.5% -o train.csv
run_step dynode simulate sefet --wave 'sine:1.2V,0.1Hz,cycles=4,offset=1V + triangle:0.6V,0.37Hz' \
    --dt 100ms --noise 0.5% -o unseen.csv

run_step dynode fit train.csv -o model.h5
run_step dynode eval model.h5 unseen.csv --report report.html
run_step dynode export model.h5 --to c -o device.h
cp "$sources/pulse.c" .
run_step cc -std=c99 -O2 -Wall -Wextra -pedantic -Werror pulse.c -o pulse -lm
run_step ./pulse
printf '\nThe files are in %s.\nOpen the report in a browser: %s/report.html\n' "$PWD" "$PWD"
