/* holdout.h: the validation split, and subsamples of long data. */
#ifndef DN_TRAINING_HOLDOUT_H
#define DN_TRAINING_HOLDOUT_H

#include "training/data.h"

void dn_select_held_out_samples(dn_training_data *data);

/* About sample_count samples in at least min_segment_count evenly spaced segments, or
 * data->segments itself if that is not much longer. Check arena->failed afterwards. */
dn_segment_list dn_subsample_segments(const dn_training_data *data, size_t sample_count,
                                      size_t min_segment_count, dn_arena *arena);

#endif
