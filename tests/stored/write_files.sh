#!/usr/bin/env bash
# Writes stored files and their expected outputs into the current directory, with the `dynode` on the
# PATH. The files of a released format are never regenerated; commit 962f815 wrote format1/. All
# data is simulated.
set -euo pipefail

wave='sine:1V,20Hz,cycles=2 + sine:0.3V,73Hz'
dynode simulate wox --wave "$wave" --dt 1ms --noise 0.5% -o trace.csv
dynode fit trace.csv --form state --states 1 --effort quick -o state.h5
dynode fit trace.csv --form delay --delays 2 --hidden 4 --iterations 30 -o delay.h5
dynode fit trace.csv --physics wox --effort quick -o physics.h5
for model in state delay physics; do
    dynode simulate $model.h5 --drive trace.csv --states --band --solver runtime -o $model.csv
    dynode inspect $model.h5 --json >$model.json
done

dynode reservoir series --data trace.csv --device delay.h5 --device wox --nodes 4 --seeds 1 \
    --save reservoir.h5
dynode reservoir series --data trace.csv --network lattice:2x3 --device wox --seeds 1 \
    --save network_reservoir.h5
for reservoir in reservoir network_reservoir; do
    dynode reservoir apply --load $reservoir.h5 --data trace.csv -o $reservoir.csv
done
