/* Binds the integrator, whose text the C header shares, to one vector of a runner's instances. */
typedef struct {
    const dn_compiled_model *compiled;
    int state_count, input_count;
    bool is_exponential, holds_inputs;
    rt_real tolerance, min_state_scale;
    rt_vec *state_slots, *input_slots; /* of the dynamics program */
    const rt_vec *result_slots;
    rt_vec from[DN_MAX_SIGNALS], change[DN_MAX_SIGNALS]; /* of the inputs over the interval */
    rt_vec duration;
    rt_vec start, span, step_size; /* of the attempted step; start and span are fractions */
} rt_interval;

#define RT_FUNCTION static
#define RT_STATES (it->state_count)
#define RT_MAX_STATES DN_MAX_CONTROLLED_STATES
#define RT_TOLERANCE (it->tolerance)
#define RT_HOLDS_INPUTS (it->holds_inputs)
#define RT_USES_ROSENBROCK 1
#define RT_USES_BOUNDS 1
#define RT_EXPLICIT_ATTEMPTS (it->compiled->control.explicit_attempt_count)
#define RT_HAS_FEEDBACK (RT_EXPLICIT_ATTEMPTS != DN_UNLIMITED_ATTEMPTS)
#define RT_DAMPED_ERROR (it->compiled->control.damped_error)
#define RT_ATTEMPT_EXPLICIT (it->is_exponential ? rt_attempt_exponential : rt_attempt_runge_kutta)

#define rt_select rt_select_if_positive
#define rt_min rt_select_min
#define rt_max rt_select_max
#define rt_get_scale(x) rt_max(rt_splat(it->min_state_scale), rt_abs(x))
#define rt_clamp_state(i, x)                                                                       \
    rt_min(rt_splat((rt_real)it->compiled->upper_bounds[i]),                                       \
           rt_max(rt_splat((rt_real)it->compiled->lower_bounds[i]), x))

RT_INLINE rt_vec rt_abs(rt_vec x) { return rt_from_bits(rt_to_bits(x) & ~rt_to_bits(rt_splat(-0.0F))); }

/* Whether any lane is positive. */
RT_INLINE bool rt_any(rt_vec x) {
#if DN_SINGLE_INSTANCE
    return x > 0;
#elif defined(__AVX2__) && RT_VECTOR_BYTES == 32
    return RT_INTRINSIC(movemask)((rt_vec)(x > 0)) != 0;
#else
    bool is_positive = false;
    for (int lane = 0; lane < VECTOR_WIDTH; lane++)
        is_positive |= x[lane] > 0;
    return is_positive;
#endif
}

/* Stores the dynamics at `fraction` of the attempted step in k. */
RT_INLINE void rt_evaluate(const rt_interval *it, rt_real fraction, const rt_vec *x, rt_vec *k) {
    const rt_vec position = it->start + fraction * it->span;
    for (int i = 0; i < it->input_count; i++)
        it->input_slots[i] = it->from[i] + position * it->change[i];
    for (int i = 0; i < RT_STATES; i++)
        it->state_slots[i] = x[i];
    dn_executor_run(&it->compiled->stepper, DN_SECTION_FORWARD);
    for (int i = 0; i < (it->is_exponential ? 3 : 1) * RT_STATES; i++)
        k[i] = it->result_slots[i];
}

#include "runtime/integrator/exponential.inc"
#include "runtime/integrator/rosenbrock.inc"
#include "runtime/integrator/runge_kutta.inc"

#include "runtime/integrator/control.inc"
