/* fmu.c: the FMU's source, its archive and its testbench. */
#include "export/fmu/fmu.h"

#include "codegen/shared_library.h"
#include "dynode/error.h"
#include "export/c/header.h"
#include "export/fmu/description.h"

#include <math.h>
#include <sys/utsname.h>
#include <zip.h>

static const char instance_text[] = {
#include "export/fmu/instance.inc.bytes"
};

static const char *const version_texts[] = {
    [DN_FMI_2] =
        (const char[]){
#include "export/fmu/fmi2.inc.bytes"
        },
    [DN_FMI_3] =
        (const char[]){
#include "export/fmu/fmi3.inc.bytes"
        },
};

static const char testbench_text[] = {
#include "export/fmu/testbench.inc.bytes"
};

/* The functions of a shared library have no prefix. */
static const char LIBRARY_SOURCE[] = "#define FMI2_OVERRIDE_FUNCTION_PREFIX\n#define "
                                     "FMI3_OVERRIDE_FUNCTION_PREFIX\n#include \"source.c\"\n";

static const char BUILD_DESCRIPTION[] =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<fmiBuildDescription fmiVersion=\"3.0\">\n"
    "  <BuildConfiguration modelIdentifier=\"%s\">\n"
    "    <SourceFileSet language=\"C99\"><SourceFile name=\"model.c\"/></SourceFileSet>\n"
    "  </BuildConfiguration>\n</fmiBuildDescription>\n";

static dn_status write_build_description(FILE *stream, const void *context, dn_error *err) {
    (void)err;
    fprintf(stream, BUILD_DESCRIPTION, ((const dn_export_context *)context)->result.name);
    return DN_OK;
}

/* An importer scales its tolerances by the nominal values. Physics states are in SI units. */
static void write_nominals(FILE *stream, const dn_model *model) {
    fputs("static const double nominals[] = {", stream);
    for (size_t i = 0; i < model->info.state_count; i++) {
        const double size = model->info.parameters ? fabs(model->states[i].initial) : 0;
        fprintf(stream, "%.6g, ", size > 0 ? size : 1);
    }
    fputs("1};\n\n", stream);
}

static dn_status write_source(FILE *stream, const void *user_data, dn_error *err) {
    const dn_export_context *context = user_data;
    const dn_model *state_model = dn_get_fmu_state_model(context);
    const int version = context->options.fmi_version == DN_FMI_3 ? 3 : 2;
    DN_TRY(dn_write_zero_order_hold_header(&(dn_c_writer){stream, "primary"}, state_model, err));
    if (state_model != context->model)
        DN_TRY(dn_write_zero_order_hold_header(&(dn_c_writer){stream, "delayed"}, context->model,
                                               err));
    fprintf(stream,
            "\n#define HAS_DELAY_MODEL %d\n#define HAS_SEED %d\n#define TOKEN \"%s\"\n#define "
            "FMI_VERSION %d\n"
            "#define MODEL_PREFIX %s_\n",
            state_model != context->model, dn_has_drawn_states(state_model),
            dn_compute_fmu_token(context).text, version, context->result.name);
    write_nominals(stream, state_model);
    fprintf(stream, "%s%s", instance_text, version_texts[context->options.fmi_version]);
    return DN_OK;
}

static bool add_archive_file(zip_t *archive, const char *name, const char *path) {
    const time_t fixed_timestamp = 315619200; /* 1980, for reproducible archives */
    zip_source_t *source = zip_source_file(archive, path, 0, 0);
    const zip_int64_t index = source ? zip_file_add(archive, name, source, 0) : -1;
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && zip_file_set_mtime(archive, index, fixed_timestamp, 0) == 0;
}

static dn_status write_archive(const dn_export_context *context, dn_temporary_directory *directory,
                               bool is_built, dn_error *err) {
    const bool is_fmi3 = context->options.fmi_version == DN_FMI_3;
    struct utsname system;
    uname(&system);
    char library[sizeof system.machine + DN_EXPORT_NAME_SIZE + 32];
    snprintf(library, sizeof library, "binaries/%s%s/%s.so", is_fmi3 ? system.machine : "",
             is_fmi3 ? "-linux" : "linux64", context->result.name);

    zip_t *archive =
        zip_open(dn_temporary_directory_get_path(directory, "model.fmu"), ZIP_CREATE, NULL);
    if (!archive)
        return dn_fail(err, DN_ERR_IO, "%s: cannot create a ZIP archive", directory->path);
    if (add_archive_file(archive, "modelDescription.xml",
                         dn_temporary_directory_get_path(directory, "model.xml")) &&
        add_archive_file(archive, "sources/model.c",
                         dn_temporary_directory_get_path(directory, "source.c")) &&
        (!is_fmi3 || add_archive_file(archive, "sources/buildDescription.xml",
                                      dn_temporary_directory_get_path(directory, "build.xml"))) &&
        (!is_built || add_archive_file(archive, library,
                                       dn_temporary_directory_get_path(directory, "model.so"))) &&
        zip_close(archive) == 0)
        return DN_OK;
    dn_set_error(err, DN_ERR_IO, "%s: cannot write the FMU archive: %s", context->path,
                 zip_strerror(archive));
    zip_discard(archive);
    return DN_ERR_IO;
}

dn_status dn_export_fmu(dn_export_context *context, dn_error *err) {
    DN_SCOPED_TEMPORARY_DIRECTORY(directory);
    bool is_built;
    const char *bytes;
    size_t size;
    DN_TRY(dn_temporary_directory_create(&directory, err));
    DN_TRY(dn_write_atomically(dn_temporary_directory_get_path(&directory, "source.c"),
                               write_source, context, err));
    DN_TRY(dn_write_bytes(dn_temporary_directory_get_path(&directory, "model.c"), LIBRARY_SOURCE,
                          sizeof LIBRARY_SOURCE - 1, err));
    DN_TRY(dn_write_atomically(dn_temporary_directory_get_path(&directory, "model.xml"),
                               dn_write_fmu_description, context, err));
    DN_TRY(dn_write_atomically(dn_temporary_directory_get_path(&directory, "build.xml"),
                               write_build_description, context, err));
    DN_TRY(dn_compile_shared_library(&directory, &is_built, err));
    DN_TRY(write_archive(context, &directory, is_built, err));
    DN_TRY(dn_temporary_directory_read_file(&directory, "model.fmu", &bytes, &size, err));
    if (is_built)
        snprintf(context->result.library_path, DN_FILE_PATH_SIZE, "%s", context->path);
    else
        dn_log_warning(&context->options.logger,
                       "no C compiler was found, so the FMU contains only source code, which the "
                       "importing tool must compile");
    return dn_write_bytes(context->path, bytes, size, err);
}

static void write_name_list(FILE *stream, const char *list, const dn_fmu_signal_names *signals,
                            size_t first, size_t count) {
    fprintf(stream, "%s = [", list);
    for (size_t i = first; i < first + count; i++)
        fprintf(stream, "%s\"%s\"", i > first ? ", " : "", signals->names[i]);
    fputs("]\n", stream);
}

dn_status dn_write_fmu_testbench(FILE *stream, const void *user_data, dn_error *err) {
    (void)err;
    const dn_export_context *context = user_data;
    const dn_signals *signals = &context->stimulus.signals;
    const dn_fmu_signal_names names = dn_make_fmu_signal_names(signals);
    const dn_trace *stimulus = context->stimulus.traces;
    fprintf(stream,
            "\"\"\"Written by dynode " DN_VERSION
            ". Validates the FMU and prints time and outputs.\n"
            "\nUsage: python3 THIS_FILE [CoSimulation|ModelExchange]\n\"\"\"\n\n"
            "import os\nimport sys\n\nimport numpy\n"
            "from fmpy import read_model_description, simulate_fmu\n"
            "from fmpy.simulation import Input\nfrom fmpy.validation import validate_fmu\n\n"
            "FMU = os.path.join(os.path.dirname(os.path.abspath(__file__)), \"%s\")\n",
            context->include_path);
    write_name_list(stream, "INPUTS", &names, 0, signals->input_count);
    write_name_list(stream, "OUTPUTS", &names, signals->input_count, signals->output_count);
    fputs("SAMPLES = [\n", stream);
    for (size_t k = 0; k < stimulus->length; k++) {
        fprintf(stream, "    (%.17g", stimulus->time[k]);
        for (size_t i = 0; i < signals->input_count; i++)
            fprintf(stream, ", %.17g", stimulus->inputs[i][k]);
        fputs("),\n", stream);
    }
    fprintf(stream, "]\n%s", testbench_text);
    return DN_OK;
}
