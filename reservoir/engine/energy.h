/* energy.h: the electrical energy that a reservoir's devices take in one step. */
#ifndef DN_RESERVOIR_ENGINE_ENERGY_H
#define DN_RESERVOIR_ENGINE_ENERGY_H

#include "reservoir/engine/features.h"

/* Fills energies[array], in joules, from the start of the first sequence. An entry is NaN for a
 * network, and for a model whose current and voltage are not both known. */
dn_status dn_measure_step_energies(const dn_reservoir_realization *realization,
                                   const dn_task_dataset *dataset, dn_progress_tracker *tracker,
                                   double *energies, dn_error *err);

#endif
