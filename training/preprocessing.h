/* preprocessing.h: converting traces to training data. */
#ifndef DN_TRAINING_PREPROCESSING_H
#define DN_TRAINING_PREPROCESSING_H

#include "training/data.h"

/* Rejects traces that no model can be fitted to. Free data->arena afterwards, even on failure. */
dn_status dn_prepare_training_data(dn_training_data *data, const dn_traces *traces,
                                   const dn_fit_options *options, dn_error *err);

/* Fails unless resume_model is NULL or was fitted to this data. */
dn_status dn_check_resume_data(const dn_training_data *data, const dn_model *resume_model,
                               dn_error *err);

/* As in dn_provenance.data_checksum. */
uint64_t dn_compute_data_checksum(const dn_traces *traces);

#endif
