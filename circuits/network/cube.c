/* cube.c: the 3 x 3 x 3 network of Konkoli and Wendin 2013, with the values of their Table 1. */
#include "circuits/network/cube.h"

#include <stdio.h>

/* The node at (x, y, z) is number 1 + x + 3 y + 9 z. */
static const struct {
    int from, to;
    double threshold, alpha, beta;
} branches[] = {
    {10, 1, 0.374442, 0.339527, 0.76859},   {1, 2, 0.338867, 0.766728, 1.681},
    {4, 1, 0.916852, 0.190449, 1.01836},    {2, 3, 0.395556, 0.59712, 0.715665},
    {2, 5, 0.957822, 0.552519, 1.38086},    {2, 11, 0.456982, 0.197251, 0.499046},
    {12, 3, 0.509442, 0.193125, 0.38095},   {3, 6, 0.129586, 0.379953, 0.580798},
    {4, 7, 0.63842, 0.816642, 1.21164},     {4, 5, 0.497659, 0.89305, 1.24712},
    {4, 13, 0.812996, 0.836584, 1.11225},   {5, 8, 0.312802, 0.599889, 0.799181},
    {14, 5, 0.424215, 0.973887, 1.53969},   {5, 6, 0.211621, 0.656048, 0.761047},
    {9, 6, 0.95086, 0.670889, 0.970032},    {6, 15, 0.501306, 0.433332, 0.782898},
    {16, 7, 0.746284, 0.571936, 1.28032},   {7, 8, 0.367929, 0.584094, 1.23548},
    {8, 17, 0.607931, 0.824092, 1.78827},   {8, 9, 0.955427, 0.970764, 1.62366},
    {9, 18, 0.734346, 0.553811, 0.963794},  {10, 19, 0.348097, 0.603011, 0.71191},
    {10, 11, 0.63911, 0.522766, 0.656083},  {13, 10, 0.983575, 0.770146, 1.51798},
    {11, 14, 0.125702, 0.702939, 1.50984},  {11, 12, 0.292193, 0.603787, 1.14385},
    {20, 11, 0.363118, 0.711326, 1.61589},  {15, 12, 0.459023, 0.830813, 1.71065},
    {12, 21, 0.248844, 0.716935, 0.964279}, {13, 22, 0.591142, 0.685118, 0.850874},
    {14, 13, 0.417162, 0.503876, 1.20527},  {16, 13, 0.330005, 0.188323, 1.12526},
    {14, 15, 0.640415, 0.889584, 1.77304},  {14, 17, 0.268105, 0.826208, 0.946175},
    {14, 23, 0.976, 0.920302, 1.71634},     {24, 15, 0.124989, 0.257296, 0.473974},
    {15, 18, 0.761428, 0.73645, 1.17762},   {25, 16, 0.848135, 0.475557, 1.45515},
    {17, 16, 0.134474, 0.606631, 1.58427},  {26, 17, 0.879447, 0.610327, 0.764154},
    {17, 18, 0.80575, 0.205049, 0.8331},    {18, 27, 0.164033, 0.458028, 1.00478},
    {20, 19, 0.263635, 0.958362, 1.59943},  {19, 22, 0.319153, 0.679248, 0.933867},
    {23, 20, 0.374859, 0.436996, 0.831076}, {21, 20, 0.110315, 0.223772, 0.589538},
    {21, 24, 0.448737, 0.352571, 0.710772}, {22, 23, 0.803082, 0.646101, 0.806519},
    {25, 22, 0.655003, 0.947564, 1.39472},  {23, 24, 0.394366, 0.693992, 1.68974},
    {23, 26, 0.790899, 0.792383, 1.54045},  {24, 27, 0.587119, 0.493326, 0.967518},
    {26, 25, 0.253639, 0.787869, 1.65719},  {27, 26, 0.388202, 0.511768, 0.809962},
};

static dn_status add_terminals(dn_netlist_builder *builder, dn_error *err) {
    static const char *const sources[][2] = {
        {"1", "sine:1V,2Hz"}, {"2", "sine:1V,3Hz"}, {"3", "sine:1V,5Hz"}};
    const dn_network_options *options = builder->options;
    for (size_t i = 0; options->sources.count == 0 && i < DN_ARRAY_LENGTH(sources); i++)
        DN_TRY(dn_builder_add_terminal(builder, sources[i][0], sources[i][1], err));
    if (options->sources.count == 0) {
        builder->network->default_duration = 3;
        builder->network->default_interval_count = 500;
    }
    return options->grounds.count ? DN_OK : dn_builder_add_terminal(builder, "4", NULL, err);
}

/* With options->device only the graph is used. options->overrides are applied last, so they take
 * precedence. */
dn_status dn_generate_cube_network(dn_netlist_builder *builder, dn_error *err) {
    const dn_network_options *options = builder->options;
    char device_overrides[DN_TEXT_SIZE] = "R_min=1.45,R_max=1.55,x=0.5",
         user_overrides[DN_TEXT_SIZE] = "";
    for (size_t i = 0; i < options->overrides.count; i++)
        dn_append(user_overrides, ",", "%s", options->overrides.items[i]);
    if (!options->device) {
        dn_append(device_overrides, *user_overrides ? "," : "", "%s", user_overrides);
        DN_TRY(dn_builder_add_device(builder, "threshold", "threshold", device_overrides, err));
        builder->uses_default_device = true;
    }
    for (size_t i = 0; i < DN_ARRAY_LENGTH(branches); i++) {
        char from[16], to[16], branch_overrides[DN_TEXT_SIZE] = "";
        snprintf(from, sizeof from, "%d", branches[i].from);
        snprintf(to, sizeof to, "%d", branches[i].to);
        if (!options->device)
            dn_append(branch_overrides, "", "V_T=%g,alpha=%g,beta=%g,%s", branches[i].threshold,
                      branches[i].alpha, branches[i].beta, user_overrides);
        DN_TRY(dn_builder_add_branch(builder, from, to, NULL, branch_overrides, err));
    }
    return add_terminals(builder, err);
}
