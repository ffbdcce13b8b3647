/* array_server.c: both ends of the protocol between a format's child process and its parent. */
#include "datasets/arrays/array_server.h"

#include "datasets/error_context.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SLICE_VALUES = 1 << 15 };

typedef struct {
    dn_array_location location;
    size_t row_count;
} column_request;

static dn_status send_tree(dn_channel *parent, const dn_array_tree *tree, dn_error *err) {
    dn_restart_timeout((double)(tree->node_count + tree->leaf_count) * sizeof(dn_tree_leaf));
    DN_TRY(dn_send_status(parent, DN_OK, NULL));
    DN_TRY(dn_send_bytes(parent, tree, sizeof *tree, err));
    for (const dn_tree_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        DN_TRY(dn_send_bytes(parent, node, sizeof *node, err));
        DN_TRY(dn_send_string(parent, node->name, err));
    }
    for (size_t i = 0; i < tree->leaf_count; i++) {
        DN_TRY(dn_send_bytes(parent, &tree->leaves[i], sizeof(dn_tree_leaf), err));
        DN_TRY(dn_send_string(parent, tree->leaves[i].column.key, err));
    }
    return DN_OK;
}

/* Damage may have corrupted the child's memory, so the indices that it sends are checked. */
static dn_status reject_tree(const dn_channel *child, dn_error *err) {
    return dn_fail(err, DN_ERR_DATA, "the %s file is damaged: its groups are inconsistent",
                   child->format_name);
}

static dn_status receive_node(dn_channel *child, dn_array_tree *tree, dn_error *err) {
    dn_tree_node received;
    DN_TRY(dn_receive_bytes(child, &received, sizeof received, err));
    if (received.parent > 0 && received.parent >= tree->node_count)
        return reject_tree(child, err);
    char *name = NULL;
    size_t index = 0;
    dn_status status = dn_receive_string(child, &name, err);
    if (status == DN_OK)
        status = dn_array_tree_add_node(tree, received.parent, name, &index, err);
    free(name);
    DN_TRY(status);
    tree->nodes[index].metadata = received.metadata;
    tree->nodes[index].is_ordered = received.is_ordered;
    tree->nodes[index].is_primary_data = received.is_primary_data;
    return DN_OK;
}

static dn_status receive_leaf(dn_channel *child, dn_array_tree *tree, dn_error *err) {
    dn_tree_leaf leaf;
    DN_TRY(dn_receive_bytes(child, &leaf, sizeof leaf, err));
    if (leaf.node_index >= tree->node_count || leaf.column.role > DN_ROLE_OUTPUT)
        return reject_tree(child, err);
    if (!dn_grow_array(&tree->leaves, tree->leaf_count, sizeof leaf))
        return dn_fail_out_of_memory(err);
    leaf.sweep_key = leaf.column.invalid_text = NULL;
    leaf.column.values = NULL;
    tree->leaves[tree->leaf_count] = leaf;
    return dn_receive_string(child, &tree->leaves[tree->leaf_count++].column.key, err);
}

static dn_status receive_tree(dn_channel *child, dn_array_tree *tree, dn_error *err) {
    dn_array_tree received;
    DN_TRY(dn_receive_bytes(child, &received, sizeof received, err));
    tree->skipped_arrays = received.skipped_arrays;
    while (tree->node_count < received.node_count)
        DN_TRY(receive_node(child, tree, err));
    while (tree->leaf_count < received.leaf_count)
        DN_TRY(receive_leaf(child, tree, err));
    return DN_OK;
}

static dn_status serve_column(dn_channel *parent, dn_array_loader *load, void *source,
                              dn_column *column, dn_error *err) {
    column_request request;
    uint64_t file_offset = 0;
    DN_TRY(dn_receive_bytes(parent, &request, sizeof request, err));
    DN_TRY(dn_receive_string(parent, &column->key, err));
    column->location = request.location;
    dn_restart_timeout((double)request.row_count * sizeof(double));
    const dn_status status = load(source, column, request.row_count, &file_offset, err);
    DN_TRY(dn_send_status(parent, status, err));
    if (status != DN_OK)
        return DN_OK; /* the parent may do without this column */
    dn_restart_timeout((double)request.row_count * sizeof(double));
    DN_TRY(dn_send_bytes(parent, &file_offset, sizeof file_offset, err));
    return dn_send_bytes(parent, column->values,
                         file_offset ? 0 : request.row_count * sizeof(double), err);
}

dn_status dn_serve_arrays(dn_array_server *server, const dn_array_tree *tree, dn_array_loader *load,
                          void *source, dn_error *err) {
    dn_status status = send_tree(server->parent, tree, err);
    while (status == DN_OK) {
        dn_column column = {0};
        status = serve_column(server->parent, load, source, &column, err);
        free(column.key);
        free(column.values);
    }
    return status;
}

typedef struct {
    dn_channel child;
    int descriptor; /* of the file */
    dn_array_opener *open_arrays;
    const dn_trace_file *file;
    dn_error failure; /* set once the child has ended */
} array_client;

/* Converts each slice while it is in cache. */
static dn_status receive_values(array_client *client, dn_column *column, size_t row_count,
                                dn_error *err) {
    uint64_t file_offset = 0;
    DN_TRY(dn_receive_bytes(&client->child, &file_offset, sizeof file_offset, err));
    DN_TRY(dn_column_allocate(column, row_count, err));
    for (size_t row = 0; row < row_count; row += SLICE_VALUES) {
        const size_t count = row_count - row < SLICE_VALUES ? row_count - row : SLICE_VALUES;
        const size_t size = count * sizeof(double);
        if (!file_offset)
            DN_TRY(dn_receive_bytes(&client->child, column->values + row, size, err));
        else if (pread(client->descriptor, column->values + row, size,
                       (off_t)(file_offset + row * sizeof(double))) != (ssize_t)size)
            return dn_fail(err, DN_ERR_DATA, "the file is damaged or truncated");
        dn_column_convert_to_si(column, row + count);
    }
    return DN_OK;
}

static dn_status request_column(array_client *client, dn_column *column, size_t row_count,
                                dn_error *err) {
    column_request request;
    memset(&request, 0, sizeof request); /* the padding too */
    request.location = column->location;
    request.row_count = row_count;
    DN_TRY(dn_send_bytes(&client->child, &request, sizeof request, err));
    DN_TRY(dn_send_string(&client->child, column->key, err));
    DN_TRY(dn_receive_status(&client->child, &client->file->options->logger, err));
    const dn_status status = receive_values(client, column, row_count, err);
    if (status != DN_OK) /* the reply may be partly unread */
        dn_stop_child(&client->child);
    return status;
}

static dn_status load_column(const dn_trace_file *file, dn_column *column, size_t row_count,
                             dn_error *err) {
    array_client *client = file->source;
    dn_error cause = client->failure;
    if (cause.status == DN_OK && request_column(client, column, row_count, &cause) == DN_OK)
        return DN_OK;
    if (client->child.child < 0 && client->failure.status == DN_OK) {
        dn_prefix_error_path(column->key, cause.status, &cause);
        client->failure = cause;
    }
    return dn_fail(err, cause.status, "%s", cause.message);
}

static dn_status run_server(dn_channel *parent, void *context, dn_error *err) {
    const array_client *client = context;
    dn_trace_file file = *client->file;
    dn_read_options options = *file.options;
    options.logger = dn_get_parent_logger(parent);
    file.options = &options;
    return client->open_arrays(&(dn_array_server){parent, &file}, err);
}

static dn_status read_arrays(array_client *client, dn_trace_file *file, dn_traces *set,
                             dn_error *err) {
    DN_SCOPED_ARRAY_TREE(tree);
    DN_TRY(dn_receive_status(&client->child, &file->options->logger, err));
    DN_TRY(receive_tree(&client->child, &tree, err));
    const dn_status status =
        dn_array_tree_extract_traces(&tree, file, load_column, client, set, err);
    /* Role detection ignores a column that fails to load, which must not hide a crash. */
    if (client->failure.status != DN_OK)
        return dn_fail(err, client->failure.status, "%s", client->failure.message);
    return status;
}

dn_status dn_read_served_arrays(const char *format_name, dn_array_opener *open_arrays,
                                dn_trace_file *file, dn_traces *set, dn_error *err) {
    array_client client = {.descriptor = open(file->content_path, O_RDONLY | O_CLOEXEC),
                           .open_arrays = open_arrays,
                           .file = file};
    if (client.descriptor < 0)
        return dn_fail(err, DN_ERR_IO, "cannot read: %s", strerror(errno));
    dn_status status = dn_start_child(format_name, run_server, &client, &client.child, err);
    if (status == DN_OK)
        status = read_arrays(&client, file, set, err);
    dn_stop_child(&client.child);
    close(client.descriptor);
    return status;
}
