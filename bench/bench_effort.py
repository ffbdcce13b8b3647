"""Free-run test error on the two measured circuits, in six fits at high effort."""

from accuracy import measure_accuracy

measure_accuracy("high")
