/* statistics.c: running moments, and quantiles by selection. */
#include "base/statistics.h"

#include <math.h>

void dn_moments_add(dn_moments *moments, double value) {
    if (isnan(value))
        return;
    moments->minimum = moments->count && moments->minimum < value ? moments->minimum : value;
    moments->maximum = moments->count && moments->maximum > value ? moments->maximum : value;
    double deviation = value - moments->mean;
    moments->mean += deviation / (double)++moments->count;
    moments->squared_deviation_sum += deviation * (value - moments->mean);
}

void dn_moments_add_all(dn_moments *moments, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        dn_moments_add(moments, values[i]);
}

double dn_get_standard_deviation(const dn_moments *moments) {
    return sqrt(moments->squared_deviation_sum / (double)moments->count);
}

double dn_get_root_mean_square(const dn_moments *moments) {
    return hypot(moments->mean, dn_get_standard_deviation(moments));
}

/* Hoare's selection. */
static double select_order_statistic(double *values, ptrdiff_t count, ptrdiff_t rank) {
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        double pivot = values[rank];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
    return values[rank];
}

double dn_compute_quantile(double *values, size_t count, double fraction) {
    size_t present_count = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        if (!isnan(value)) {
            values[i] = values[present_count];
            values[present_count++] = value;
        }
    }
    if (present_count == 0)
        return NAN;
    return select_order_statistic(values, (ptrdiff_t)present_count,
                                  lround(fraction * (double)(present_count - 1)));
}
