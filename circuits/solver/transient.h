/* transient.h: transient analysis of a topology. Use one solver per thread. */
#ifndef DN_CIRCUITS_SOLVER_TRANSIENT_H
#define DN_CIRCUITS_SOLVER_TRANSIENT_H

#include "circuits/solver/topology.h"
#include "dynode/network.h"

typedef struct dn_transient_solver dn_transient_solver;

/* Computes `voltages` [out, terminal] at `time`. */
typedef struct {
    void (*evaluate)(const void *context, double time, double *voltages);
    const void *context;
    double max_step; /* the longest time step that resolves these voltages */
} dn_terminal_voltages;

/* Allocates from `arena`. `topology` must outlive the solver. */
dn_status dn_transient_solver_create(const dn_topology *topology,
                                     const dn_network_solver_options *options, dn_arena *arena,
                                     dn_transient_solver **out, dn_error *err);

/* Makes the solver poll `monitor` on the calling thread, also inside steps and factorisations, with
 * the simulated time divided by `duration` (or 0, if that is 0). After the monitor returns false,
 * calls fail with DN_ERR_CANCELLED until a monitor is set again. */
void dn_transient_solver_set_monitor(dn_transient_solver *solver, dn_progress_monitor monitor,
                                     double duration);

/* Resets to time 0 and the initial states, with `voltages` [terminal]. */
dn_status dn_transient_solver_start(dn_transient_solver *solver, const double *voltages,
                                    dn_error *err);
/* Applies a step change to `voltages` [terminal] at the current time. */
dn_status dn_transient_solver_set_voltages(dn_transient_solver *solver, const double *voltages,
                                           dn_error *err);
/* Integrates to `end_time` without allocating. `sources` must be continuous up to that time. */
dn_status dn_transient_solver_advance(dn_transient_solver *solver,
                                      const dn_terminal_voltages *sources, double end_time,
                                      dn_error *err);
/* Applies a step change to `voltages` and integrates for `duration` seconds. */
dn_status dn_transient_solver_hold_voltages(dn_transient_solver *solver, const double *voltages,
                                            double duration, dn_error *err);

/* Returns the value of `probe` at the current time. */
double dn_transient_solver_read_probe(const dn_transient_solver *solver, dn_network_probe probe);
dn_network_solver_statistics dn_transient_solver_get_statistics(const dn_transient_solver *solver);

#endif
