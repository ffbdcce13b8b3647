/* generate.c: lattices, crossbars and random mats of nanowires. */
#include "circuits/network/generate.h"

#include "circuits/network/union_find.h"
#include "dynode/error.h"
#include "dynode/quantity.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Wires per square wire length. The percolation threshold of such sticks is 5.64. */
static const double MAT_DENSITY = 10;

typedef struct {
    dn_netlist_builder *builder;
    size_t dimensions[3];
    dn_random random;
} generator_context;

typedef struct {
    char text[DN_NETLIST_NAME_SIZE];
} node_name;

static node_name format_numbered_name(const char *prefix, size_t index) {
    node_name out;
    snprintf(out.text, sizeof out.text, "%s%zu", prefix, index + 1);
    return out;
}

/* The source is a placeholder until the network is complete and its scale can be estimated. */
static dn_status add_terminal(const generator_context *context, node_name node, bool is_driven,
                              dn_error *err) {
    const dn_network_options *options = context->builder->options;
    if (is_driven ? options->sources.count : options->grounds.count)
        return DN_OK;
    return dn_builder_add_terminal(context->builder, node.text, is_driven ? "0" : NULL, err);
}

/* The polarity of a device in a self-assembled network is random. */
static dn_status add_randomly_oriented_branch(generator_context *context, size_t a, size_t b,
                                              dn_error *err) {
    bool is_reversed = dn_random_draw_index(&context->random, 2);
    return dn_builder_add_branch(context->builder,
                                 format_numbered_name("", is_reversed ? b : a).text,
                                 format_numbered_name("", is_reversed ? a : b).text, NULL, "", err);
}

static dn_status generate_lattice(generator_context *context, dn_error *err) {
    const size_t lengths[] = {context->dimensions[1], context->dimensions[0],
                              context->dimensions[2]};
    const size_t count = lengths[0] * lengths[1] * lengths[2];
    for (size_t node = 0; node < count; node++)
        for (size_t axis = 0, stride = 1; axis < 3; stride *= lengths[axis++])
            if (node / stride % lengths[axis] + 1 < lengths[axis])
                DN_TRY(add_randomly_oriented_branch(context, node, node + stride, err));
    DN_TRY(add_terminal(context, format_numbered_name("", 0), true, err));
    return add_terminal(context, format_numbered_name("", count - 1), false, err);
}

static node_name format_crosspoint_name(char line, size_t row, size_t column) {
    node_name out;
    snprintf(out.text, sizeof out.text, "%c%zu.%zu", line, row + 1, column + 1);
    return out;
}

/* Word lines are driven at their left ends, and bit lines grounded at the bottom. */
static dn_status generate_crossbar(generator_context *context, dn_error *err) {
    char wire_resistance[32];
    const size_t row_count = context->dimensions[0], column_count = context->dimensions[1];
    snprintf(wire_resistance, sizeof wire_resistance, "%.17g",
             context->builder->options->wire_resistance != 0
                 ? context->builder->options->wire_resistance
                 : 1);
    for (size_t r = 0; r < row_count; r++) {
        for (size_t c = 0; c < column_count; c++) {
            const node_name word = format_crosspoint_name('w', r, c),
                            bit = format_crosspoint_name('b', r, c);
            const node_name left =
                c ? format_crosspoint_name('w', r, c - 1) : format_numbered_name("w", r);
            const node_name below = r + 1 < row_count ? format_crosspoint_name('b', r + 1, c)
                                                      : format_numbered_name("b", c);
            DN_TRY(dn_builder_add_branch(context->builder, left.text, word.text, wire_resistance,
                                         "", err));
            DN_TRY(dn_builder_add_branch(context->builder, word.text, bit.text, NULL, "", err));
            DN_TRY(dn_builder_add_branch(context->builder, bit.text, below.text, wire_resistance,
                                         "", err));
        }
        DN_TRY(add_terminal(context, format_numbered_name("w", r), true, err));
    }
    for (size_t c = 0; c < column_count; c++)
        DN_TRY(add_terminal(context, format_numbered_name("b", c), false, err));
    return DN_OK;
}

/* A segment of unit length, from its left end (x, y). */
typedef struct {
    double x, y, dx, dy;
} wire;

static int compare_left_ends(const void *left, const void *right) {
    const wire *a = left, *b = right;
    return (a->x > b->x) - (a->x < b->x);
}

static bool intersects_line(const wire *line, const wire *w) {
    double start = line->dx * (w->y - line->y) - line->dy * (w->x - line->x);
    return start * (start + line->dx * w->dy - line->dy * w->dx) < 0;
}

/* Returns the first index above `other_index` whose wire intersects wire `index`, or `count`. */
static size_t find_next_intersection(const wire *wires, size_t count, size_t index,
                                     size_t other_index) {
    const wire *w = &wires[index];
    while (++other_index < count && wires[other_index].x < w->x + w->dx)
        if (intersects_line(w, &wires[other_index]) && intersects_line(&wires[other_index], w))
            return other_index;
    return count;
}

/* Numbers the wires of the largest cluster from 1, left to right, and returns its size. */
static int number_largest_cluster(const wire *wires, size_t count, int *parents, int *numbers,
                                  dn_progress_poller *poller) {
    for (size_t i = 0; i < count && dn_poll_progress(poller, 1); i++)
        for (size_t j = i; (j = find_next_intersection(wires, count, i, j)) < count;)
            dn_union_find_merge(parents, (int)i, (int)j);
    int largest_root = 0, cluster_size = 0, *sizes = numbers;
    for (int i = 0; i < (int)count; i++) {
        int root = dn_union_find_get_root(parents, i);
        largest_root = ++sizes[root] > sizes[largest_root] ? root : largest_root;
    }
    for (int i = 0; i < (int)count; i++)
        numbers[i] = dn_union_find_get_root(parents, i) == largest_root ? ++cluster_size : 0;
    return cluster_size;
}

/* Each wire is a node, and each intersection is a device. */
static dn_status generate_mat(generator_context *context, dn_error *err) {
    const size_t count = context->dimensions[0];
    const double side = sqrt((double)count / MAT_DENSITY);
    DN_SCOPED_ARENA(scratch);
    wire *wires = DN_NEW(&scratch, wire, count);
    int *parents = dn_union_find_create(&scratch, count), *numbers = DN_NEW(&scratch, int, count);
    if (scratch.failed)
        return dn_fail_out_of_memory(err);
    for (wire *w = wires; w < wires + count; w++) {
        double angle = M_PI * (dn_random_draw_uniform(&context->random) - 0.5);
        *w = (wire){.dx = cos(angle), .dy = sin(angle)};
        w->x = side * dn_random_draw_uniform(&context->random) - w->dx / 2;
        w->y = side * dn_random_draw_uniform(&context->random) - w->dy / 2;
    }
    qsort(wires, count, sizeof *wires, compare_left_ends);
    int cluster_size =
        number_largest_cluster(wires, count, parents, numbers, &context->builder->poller);
    if (context->builder->poller.is_cancelled)
        return dn_fail_circuit_cancelled(err);
    if (cluster_size < 2)
        return dn_fail(err, DN_ERR_ARG, "a wire count of %zu gives no intersection; increase it",
                       count);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i; numbers[i] && (j = find_next_intersection(wires, count, i, j)) < count;)
            DN_TRY(add_randomly_oriented_branch(context, numbers[i] - 1, numbers[j] - 1, err));
    DN_TRY(add_terminal(context, format_numbered_name("", 0), true, err));
    return add_terminal(context, format_numbered_name("", cluster_size - 1), false, err);
}

static const struct {
    const char *keyword, *example;
    int min_dimension_count, max_dimension_count;
    double branches_per_site; /* in two dimensions, or per wire */
    dn_status (*generate)(generator_context *context, dn_error *err);
} generators[] = {
    [DN_GENERATOR_LATTICE] = {"lattice", "10x10 or lattice:4x4x4", 2, 3, 2, generate_lattice},
    [DN_GENERATOR_CROSSBAR] = {"crossbar", "8x8", 2, 2, 3, generate_crossbar},
    [DN_GENERATOR_MAT] = {"mat", "200", 1, 1, 3.2, generate_mat},
};

dn_generator_kind dn_find_network_generator(const char *name) {
    const size_t length = strcspn(name, ":");
    for (dn_generator_kind kind = DN_GENERATOR_LATTICE; kind < DN_ARRAY_LENGTH(generators); kind++)
        if (strlen(generators[kind].keyword) == length &&
            strncmp(generators[kind].keyword, name, length) == 0)
            return kind;
    return DN_GENERATOR_NONE;
}

dn_status dn_generate_network(dn_netlist_builder *builder, const char *name, dn_error *err) {
    const dn_generator_kind kind = dn_find_network_generator(name);
    const char *colon = strchr(name, ':');
    generator_context context = {builder,
                                 .random = dn_random_create_stream(builder->options->seed, 0)};
    const int dimension_count = colon ? dn_parse_grid_dimensions(colon + 1, context.dimensions) : 0;
    const double site_count = (double)context.dimensions[0] * (double)context.dimensions[1] *
                              (double)context.dimensions[2];
    if (dimension_count < generators[kind].min_dimension_count ||
        dimension_count > generators[kind].max_dimension_count || site_count < 2)
        return dn_fail(err, DN_ERR_ARG, "expected a size, as in %s:%s", generators[kind].keyword,
                       generators[kind].example);
    if (site_count * (generators[kind].branches_per_site + (dimension_count == 3)) >
        DN_MAX_BRANCHES)
        return dn_fail(err, DN_ERR_ARG, "the network would exceed the limit of %d branches",
                       DN_MAX_BRANCHES);
    return generators[kind].generate(&context, err);
}
