/* export.c: dn_export, and the path by which a testbench includes the exported file. */
#include "export/targets.h"

#include <libgen.h>
#include <string.h>

/* Splits `path` into its absolute directory, empty if that does not exist, and its base name. */
static void split_path(const char *path, char directory[DN_FILE_PATH_SIZE], const char **name) {
    char copy[DN_FILE_PATH_SIZE];
    snprintf(copy, sizeof copy, "%s", path);
    if (!realpath(dirname(copy), directory))
        directory[0] = 0;
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
}

/* The path is relative if both files are in one directory, so that they can be moved together. */
static dn_status resolve_include_path(const dn_export_context *context,
                                      char include_path[DN_FILE_PATH_SIZE], dn_error *err) {
    const char *testbench_path = context->options.testbench_path, *name, *testbench_name;
    char directory[DN_FILE_PATH_SIZE], testbench_directory[DN_FILE_PATH_SIZE];
    split_path(dn_export_context_get_output_path(context), directory, &name);
    split_path(testbench_path, testbench_directory, &testbench_name);
    const bool is_same_directory = strcmp(directory, testbench_directory) == 0;
    if (is_same_directory && (strcmp(name, testbench_name) == 0 ||
                              strcmp(testbench_path, context->result.source_path) == 0))
        return dn_fail(err, DN_ERR_ARG,
                       "%s: options.testbench_path would overwrite the exported model",
                       testbench_path);
    snprintf(include_path, DN_FILE_PATH_SIZE, "%s/%s", is_same_directory ? "." : directory, name);
    const bool is_unquoted =
        context->options.target == DN_EXPORT_OSDI || context->options.target == DN_EXPORT_VERILOG_A;
    for (const char *c = include_path; *c; c++)
        if ((unsigned char)*c < ' ' || strchr("\"'\\`$;!?*{}<>|&", *c) ||
            (is_unquoted && *c == ' '))
            return dn_fail(err, DN_ERR_ARG,
                           "a testbench cannot include '%s'; use a path without quotes, spaces "
                           "or special characters",
                           include_path);
    return dn_check_writable(testbench_path, err);
}

dn_status dn_export(const dn_model *model, const dn_export_options *options, const char *path,
                    dn_export_result *result, dn_error *err) {
    DN_SCOPED_EXPORT_CONTEXT(context);
    char include_path[DN_FILE_PATH_SIZE];
    DN_TRY(dn_export_context_init(&context, model, options, path, err));
    context.include_path = include_path;
    if (context.options.testbench_path)
        DN_TRY(resolve_include_path(&context, include_path, err));
    DN_TRY(dn_write_target(&context, err));
    if (context.options.testbench_path)
        DN_TRY(dn_write_testbench(&context, context.options.testbench_path, err));
    if (result)
        *result = context.result;
    return DN_OK;
}
