/* excitation.h: what the shape of the training waveforms says about the models that can fit them.
 */
#ifndef DN_TRAINING_EXCITATION_H
#define DN_TRAINING_EXCITATION_H

#include "training/data.h"

/* Whether the traces are sweeps in one direction, which cannot identify memory. */
bool dn_are_one_way_sweeps(const dn_training_data *data);

/* Sets data->returned_energy_fraction and data->charge_range. Requires port_index >= 0. */
void dn_summarize_port(dn_training_data *data);

/* Whether every trace is one cycle whose inputs and response end as they began. */
bool dn_are_closed_cycles(const dn_training_data *data);

/* The fraction of the total duration in which input 0 stays near 0. */
double dn_compute_rest_fraction(const dn_training_data *data);

#endif
