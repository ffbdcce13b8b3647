/* testbench.c: a C program that applies the stimulus to the header and checks the outputs. */
#include "dynode/error.h"
#include "dynode/run.h"
#include "export/c/header.h"

static const char main_text[] = {
#include "export/c/testbench.inc.bytes"
};

dn_status dn_write_c_testbench(FILE *stream, const void *user_data, dn_error *err) {
    const dn_export_context *context = user_data;
    const dn_c_writer writer = {stream, context->result.name};
    DN_SCOPED_TRACES(expected);
    DN_TRY(dn_simulate(context->model, &context->stimulus, NULL, &expected, err));
    const dn_trace *trace = expected.traces;
    fprintf(stream,
            "/* Written by dynode " DN_VERSION
            ". Prints time and outputs, and fails if they differ\n"
            " * from the reference by more than 1e-4 of the peak. Link with -lm. */\n"
            "#include \"%s\"\n\n#include <stdio.h>\n\n",
            context->include_path);
    dn_c_write_text(&writer, "/* Seconds since the last sample, inputs, and expected outputs. */\n"
                             "static const rt_real rt_samples[] = {\n");
    for (size_t k = 0; k < trace->length; k++) {
        fprintf(stream, "    %.16e,", k ? trace->time[k] - trace->time[k - 1] : 0);
        for (size_t i = 0; i < expected.signals.input_count; i++)
            fprintf(stream, " %.16e,", trace->inputs[i][k]);
        for (size_t i = 0; i < expected.signals.output_count; i++)
            fprintf(stream, " %.16e,", trace->outputs[i][k]);
        fputc('\n', stream);
    }
    fputs("};\n", stream);
    dn_c_write_text(&writer, main_text);
    return DN_OK;
}
