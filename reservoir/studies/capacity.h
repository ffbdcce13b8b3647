/* capacity.h: the information processing capacity of a feature matrix, by degree. */
#ifndef DN_RESERVOIR_STUDIES_CAPACITY_H
#define DN_RESERVOIR_STUDIES_CAPACITY_H

#include "reservoir/engine/readout.h"

/* The capacity that features unrelated to the input exceed for any target with a probability of
 * about 1 %. */
double dn_compute_capacity_threshold(size_t test_row_count);

/* Adds the capacities above the threshold to degree_capacities[degree - 1], and stores their sum in
 * *total. `dataset` is that of DN_TASK_MEMORY. */
dn_status dn_measure_information_capacity(const dn_reservoir *reservoir,
                                          const dn_task_dataset *dataset,
                                          const dn_feature_matrix *features,
                                          dn_progress_tracker *tracker, double *degree_capacities,
                                          double *total, dn_error *err);

#endif
