/* resistance.h: the initial state that gives a two-terminal device a requested resistance. */
#ifndef DN_EXPORT_COMPACT_RESISTANCE_H
#define DN_EXPORT_COMPACT_RESISTANCE_H

#include "export/compact/compact_model.h"

/* Fills compact->resistance and the resistance path of each state. The table stays empty unless
 * the device is a resistive two-terminal one whose state changes its resistance. */
dn_status dn_tabulate_resistance(dn_compact_model *compact, dn_error *err);

/* Records the scaled state whose resistance is `resistance` ohms, clamped to the table's range. */
dn_value dn_record_resistance_state(dn_graph *graph, const dn_compact_model *compact,
                                    dn_value resistance, int state_index);

/* Whether a requested resistance replaces the initial value of the state. */
static inline bool dn_is_set_by_resistance(const dn_compact_model *compact, int state_index) {
    return compact->resistance.segment_count && !compact->states[state_index].is_constant &&
           !dn_is_drawn_state(compact, state_index);
}

#endif
