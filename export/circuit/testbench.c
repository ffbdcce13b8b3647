/* testbench.c: a netlist that applies the stimulus to one exported device and records its
 * outputs. */
#include "export/circuit/writers.h"
#include "export/stimulus.h"

#include <math.h>

static bool is_for_ngspice(const dn_export_context *context) {
    return context->options.target != DN_EXPORT_SPICE ||
           context->options.dialect == DN_DIALECT_NGSPICE;
}

static void write_device(FILE *stream, const dn_export_context *context) {
    const char *name = context->result.name;
    if (context->options.target == DN_EXPORT_SPICE)
        fprintf(stream, ".include \"%s\"\nX1 %s %s\n", context->include_path, context->result.pins,
                name);
    else
        fprintf(stream, ".model under_test %s\nN1 %s under_test\n", name, context->result.pins);
}

static void write_sources(FILE *stream, const dn_export_context *context) {
    const dn_pins *pins = &context->compact.pins;
    const dn_trace *stimulus = context->stimulus.traces;
    if (pins->terminals != DN_SIGNAL_BLOCK)
        fprintf(stream, "Vground %s 0 0\n", pins->names[pins->outputs[0].minus]);
    if (dn_lacks_drain_input(pins))
        fprintf(stream, "Vdrain d_source 0 %.15g\nVsense_d d_source d 0\n",
                context->compact.drain_bias);
    for (size_t i = 0; i < context->stimulus.signals.input_count; i++) {
        if (dn_is_temperature_input(pins, i)) {
            fprintf(stream,
                    context->options.dialect == DN_DIALECT_XYCE ? ".options device temp=%.15g\n"
                                                                : ".temp %.15g\n",
                    stimulus->inputs[i][0] + pins->temperature_offset - DN_ZERO_CELSIUS);
            continue;
        }
        const char *pin = pins->names[pins->inputs[i].plus];
        fprintf(stream, "Vsense_%s %s_source %s 0\nVin%zu %s_source 0 DC %.15g PWL(", pin, pin, pin,
                i, pin, stimulus->inputs[i][0]);
        for (size_t k = 0; k < stimulus->length; k++)
            fprintf(stream, "%s%.15g %.15g", k % 2 ? " " : "\n+ ", stimulus->time[k],
                    stimulus->inputs[i][k]);
        fputs(")\n", stream);
    }
}

static void write_output_list(FILE *stream, const dn_export_context *context) {
    const dn_pins *pins = &context->compact.pins;
    for (size_t i = 0; i < context->stimulus.signals.output_count; i++)
        fprintf(stream, dn_is_current_output(pins, i) ? " I(Vsense_%s)" : " V(%s)",
                pins->names[pins->outputs[i].plus]);
    fputc('\n', stream);
}

static void write_transient(FILE *stream, const dn_export_context *context) {
    const dn_trace *stimulus = context->stimulus.traces;
    const double end_time = stimulus->time[stimulus->length - 1];
    const double step = end_time / (double)(stimulus->length - 1) / context->steps_per_sample;
    if (dn_requires_gear_method(&context->compact))
        fprintf(stream, ".options %smethod=gear\n",
                context->options.dialect == DN_DIALECT_XYCE ? "timeint " : "");
    /* The truncation error, and not the maximum step, limits the step in an abrupt event. This is
     * ngspice's default of 7 at 10 steps per sample. */
    if (is_for_ngspice(context))
        fprintf(stream, ".options trtol=%g\n", 700 / pow(context->steps_per_sample, 2));
    if (context->options.dialect == DN_DIALECT_HSPICE && !is_for_ngspice(context))

        fprintf(stream, ".option delmax=%.6g\n.tran %.6g %.15g\n", step, step, end_time);
    else
        fprintf(stream, ".tran %.6g %.15g 0 %.6g\n", step, end_time, step);
}

static void write_control(FILE *stream, const dn_export_context *context) {
    const char *name = context->result.name;
    const dn_input_info range = dn_get_stimulus_range(context->model, 0);
    const double step = (range.maximum - range.minimum) / (DN_VERIFICATION_BIAS_COUNT - 1);
    fputs(".control\n", stream);
    if (context->options.target == DN_EXPORT_OSDI)
        fprintf(stream, "pre_osdi %s\n", context->include_path);
    if (context->options.target == DN_EXPORT_VERILOG_A)
        fprintf(stream, "* Build this first: openvaf %s -o %s.osdi\npre_osdi ./%s.osdi\n",
                context->include_path, name, name);
    fprintf(stream, "set num_threads=1\nset numdgt=15\nset wr_singlescale\nrun\nwrdata %s_tran.txt",
            name);
    write_output_list(stream, context);
    if (step > 0) {
        fprintf(stream, "option reltol=1e-5\ndc Vin0 %.15g %.15g %.15g\nwrdata %s_dc.txt",
                range.minimum, range.maximum + step / 2, step, name);
        write_output_list(stream, context);
    }
    fputs("if $?batchmode\nquit\nend\n.endc\n", stream);
}

dn_status dn_write_netlist_testbench(FILE *stream, const void *user_data, dn_error *err) {
    (void)err;
    const dn_export_context *context = user_data;
    fprintf(stream, "* Testbench for %s, written by dynode " DN_VERSION ".\n",
            context->result.name);
    if (is_for_ngspice(context))
        fprintf(stream, "* ngspice -b THIS_FILE writes %s_tran.txt and %s_dc.txt.\n",
                context->result.name, context->result.name);
    write_device(stream, context);
    write_sources(stream, context);
    write_transient(stream, context);
    if (is_for_ngspice(context)) {
        write_control(stream, context);
    } else {
        fputs(".print tran", stream);
        write_output_list(stream, context);
    }
    fputs(".end\n", stream);
    return DN_OK;
}
