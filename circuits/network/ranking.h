/* ranking.h: sorts a network's signals by their dissimilarity to its sources. */
#ifndef DN_CIRCUITS_NETWORK_RANKING_H
#define DN_CIRCUITS_NETWORK_RANKING_H

#include "circuits/network/projection.h"
#include "circuits/network/source_scheduler.h"

typedef struct {
    size_t probe_count; /* 0 if the sources need more than DN_MAX_REGRESSORS regressors */
    bool has_too_many_regressors;
    dn_network_probe *probes;
    double *values;
    double max_voltage;
    dn_streaming_projection projection;
} dn_signal_ranking;

/* `times` [sample] must be evenly spaced. Allocates from `arena`. */
dn_status dn_signal_ranking_init(dn_signal_ranking *ranking, const dn_network *network,
                                 const dn_source_scheduler *scheduler, const double *times,
                                 size_t sample_count, const dn_progress_monitor *progress,
                                 dn_arena *arena, dn_error *err);
void dn_signal_ranking_add_sample(dn_signal_ranking *ranking, const dn_transient_solver *solver,
                                  size_t sample);
/* Fills `entries` [out, at most probe_count] by decreasing delta, and returns their count. */
size_t dn_signal_ranking_get_entries(const dn_signal_ranking *ranking, dn_dissimilarity *entries);

#endif
