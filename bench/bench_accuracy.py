"""Free-run test error of the default fit on the measured cases that take normal effort."""

from accuracy import measure_accuracy

measure_accuracy("normal")
