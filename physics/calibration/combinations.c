/* combinations.c: finds determined products by regressing one undetermined logarithm on others. */
#include "physics/calibration/statistics.h"

#include "base/c_locale.h"
#include "dynode/util/text.h"

#include <lapacke.h>
#include <math.h>

enum { MAX_FACTORS = 4 };
/* A fitted exponent outside this range describes a local trade-off rather than a product. */
static const double MIN_EXPONENT = 0.1, MAX_EXPONENT = 10;

/* The product of parameters[indices[i]]^exponents[i], with exponents[0] = 1. */
typedef struct {
    size_t count, indices[MAX_FACTORS];
    double exponents[MAX_FACTORS];
    double relative_error;
} power_product;

static double compute_relative_error(const dn_estimate_statistics *s, const power_product *p) {
    double variance = 0;
    for (size_t i = 0; i < p->count; i++)
        for (size_t j = 0; j < p->count; j++)
            variance +=
                p->exponents[i] * p->exponents[j] * s->covariance[p->indices[i]][p->indices[j]];
    return sqrt(fabs(variance));
}

/* Adds the factor `index`, and selects the exponents that minimise the variance. */
static power_product add_factor(const dn_estimate_statistics *s, power_product p, size_t index) {
    const int n = (int)p.count;
    double matrix[MAX_FACTORS * MAX_FACTORS];
    p.indices[p.count++] = index;
    for (int i = 0; i < n; i++) {
        p.exponents[i + 1] = -s->covariance[p.indices[0]][p.indices[i + 1]];
        for (int j = 0; j < n; j++)
            matrix[i * n + j] = s->covariance[p.indices[i + 1]][p.indices[j + 1]];
    }
    const bool is_solved =
        LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', n, 1, matrix, n, p.exponents + 1, n) == 0;
    p.relative_error = is_solved ? compute_relative_error(s, &p) : INFINITY;
    return p;
}

/* Forward selection among the candidates after `first`, which keeps the results independent. */
static power_product select_factors(const dn_estimate_statistics *s, const bool *is_candidate,
                                    size_t count, size_t first) {
    power_product product = {1, {first}, {1}, INFINITY};
    while (product.count < MAX_FACTORS &&
           product.relative_error > DN_MAX_DETERMINED_RELATIVE_ERROR) {
        power_product best = product;
        for (size_t i = first + 1; i < count; i++) {
            bool is_available = is_candidate[i];
            for (size_t k = 0; k < product.count; k++)
                is_available &= product.indices[k] != i;
            const power_product trial = is_available ? add_factor(s, product, i) : best;
            best = trial.relative_error < best.relative_error ? trial : best;
        }
        if (best.count == product.count)
            break;
        product = best;
    }
    return product;
}

/* Rounds the exponents to the coarsest grid that leaves the product determined. */
static bool round_exponents(const dn_estimate_statistics *s, power_product *product) {
    static const double divisions[] = {1, 2, 10, 100, 1000};
    for (size_t d = 0; d < DN_ARRAY_LENGTH(divisions); d++) {
        power_product rounded = *product;
        bool is_in_range = true;
        for (size_t i = 0; i < rounded.count; i++) {
            rounded.exponents[i] = round(rounded.exponents[i] * divisions[d]) / divisions[d];
            is_in_range &= fabs(rounded.exponents[i]) >= MIN_EXPONENT &&
                           fabs(rounded.exponents[i]) <= MAX_EXPONENT;
        }
        rounded.relative_error = compute_relative_error(s, &rounded);
        if (is_in_range && rounded.relative_error <= DN_MAX_DETERMINED_RELATIVE_ERROR) {
            *product = rounded;
            return true;
        }
    }
    return false;
}

static dn_determined_combination describe_product(const dn_physics_config *config,
                                                  const power_product *product) {
    DN_SCOPED_C_LOCALE;
    dn_determined_combination combination = {.value = 1};
    for (size_t i = 0; i < product->count; i++) {
        const double value = config->values[product->indices[i]], exponent = product->exponents[i];
        dn_append(combination.expression, exponent < 0 ? "/" : "*", value < 0 ? "abs(%s)" : "%s",
                  dn_physics_config_get_parameter(config, product->indices[i])->name);
        if (fabs(exponent) != 1)
            dn_append(combination.expression, "", "^%g", fabs(exponent));
        combination.value *= pow(fabs(value), exponent);
    }
    combination.standard_error = combination.value * product->relative_error;
    return combination;
}

size_t dn_find_determined_combinations(const dn_physics_config *config,
                                       const dn_estimate_statistics *statistics,
                                       dn_determined_combination *combinations) {
    const size_t count = dn_physics_config_count_parameters(config);
    bool is_candidate[DN_MAX_CALIBRATION_PARAMETERS];
    for (size_t i = 0; i < count; i++)
        is_candidate[i] = statistics->relative_errors[i] > DN_MAX_DETERMINED_RELATIVE_ERROR &&
                          dn_physics_config_get_parameter(config, i)->sign != DN_SIGN_ANY;
    size_t combination_count = 0;
    for (size_t i = 0; i < count && combination_count < DN_MAX_DETERMINED_COMBINATIONS; i++) {
        if (!is_candidate[i])
            continue;
        power_product product = select_factors(statistics, is_candidate, count, i);
        if (!round_exponents(statistics, &product))
            continue;
        combinations[combination_count] = describe_product(config, &product);
        combination_count += isnormal(combinations[combination_count].value);
    }
    return combination_count;
}
