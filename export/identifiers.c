/* identifiers.c: sanitising identifiers, and the reserved words of each target. */
#include "export/identifiers.h"

#include "dynode/error.h"

#include <stdio.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
static const char IDENTIFIER_CHARACTERS[] = LETTERS "0123456789_";

/* Each word is delimited by spaces. */
static const char SPICE_KEYWORDS[] =
    " "
    "gnd temper hertz params param subckt ends model gain time_scale offset hold seed pi e "
    "device_under_test ";
/* An OSDI device shares its namespace with the built-in device types of ngspice. */
static const char NGSPICE_DEVICE_TYPES[] =
    " "
    "r c l d k nmos pmos npn res sw csw pnp njf pjf nmf pmf nhfet phfet nsoi psoi vdmos vdmosn "
    "vdmosp urc "
    "ltra txl cpl numd nbjt numos poly resistor capacitor inductor diode bjt jfet switch "
    "vsource isource memristor delay core limit hyst mult divide summer pwl sine square "
    "triangle oneshot zener aswitch pswitch sidiode int d_dt s_xfer xfer ";
/* The keywords, then the names that disciplines.vams declares. */
static const char VERILOG_KEYWORDS[] =
    " "
    "above abs absdelay absdelta abstol ac_stim access acos acosh aliasparam always analog "
    "analysis and asin asinh assert assign atan atan2 atanh automatic begin branch buf bufif0 "
    "bufif1 case casex casez ceil cell cmos config connect connectmodule connectrules "
    "continuous cos cosh cross ddt ddt_nature ddx deassign default defparam design disable "
    "discipline discrete domain driver_update edge else end endcase endconfig endconnectrules "
    "enddiscipline endfunction endgenerate endmodule endnature endparamset endprimitive "
    "endspecify endtable endtask event exclude exp final_step flicker_noise floor flow for "
    "force forever fork from function generate genvar ground highz0 highz1 hypot idt idt_nature "
    "idtmod if ifnone incdir include inf initial initial_step inout input instance integer join "
    "laplace_nd laplace_np laplace_zd laplace_zp large last_crossing liblist library limexp ln "
    "localparam log macromodule max medium merged min module nand nature negedge net_resolution "
    "nmos noise_table noise_table_log nor noshowcancelled not notif0 notif1 or output parameter "
    "paramset pmos posedge potential pow primitive pull0 pull1 pulldown pullup "
    "pulsestyle_ondetect pulsestyle_onevent rcmos real realtime reg release repeat resolveto "
    "rnmos rpmos rtran rtranif0 rtranif1 scalared showcancelled signed sin sinh slew small "
    "specify specparam split sqrt string strong0 strong1 supply0 supply1 table tan tanh task "
    "time timer tran tranif0 tranif1 transition tri tri0 tri1 triand trior trireg units "
    "unsigned use uwire vectored wait wand weak0 weak1 while white_noise wire wor wreal xnor "
    "xor zi_nd zi_np zi_zd zi_zp "
    "electrical voltage current charge flux magnetic thermal temperature power kinematic "
    "kinematic_v rotational rotational_omega position velocity acceleration impulse angle logic "
    "ddiscrete v i q ";

static bool is_reserved(const char *name, dn_export_target target) {
    char word[DN_EXPORT_NAME_SIZE + 2];
    snprintf(word, sizeof word, " %s ", name);
    if (target == DN_EXPORT_C || target == DN_EXPORT_FMU) /* the name is only a prefix */
        return false;
    return strcasestr(SPICE_KEYWORDS, word) ||
           (target != DN_EXPORT_SPICE && strcasestr(NGSPICE_DEVICE_TYPES, word)) ||
           (target == DN_EXPORT_VERILOG_A && strcasestr(VERILOG_KEYWORDS, word));
}

void dn_make_identifier(const char *text, size_t length, const char *prefix,
                        char name[DN_EXPORT_NAME_SIZE]) {
    snprintf(name, DN_EXPORT_NAME_SIZE - 8, "%s%.*s", strspn(text, LETTERS) ? "" : prefix,
             (int)length, text);
    for (char *c = name; *c; c++)
        *c = strchr(IDENTIFIER_CHARACTERS, *c) ? *c : '_';
}

dn_status dn_select_export_name(const dn_export_options *options, const char *path,
                                char name[DN_EXPORT_NAME_SIZE], dn_error *err) {
    const char *requested = options->name;
    if (!requested) {
        const char *stem = basename(path);
        dn_make_identifier(stem, strcspn(stem, "."), "model", name);
        if (is_reserved(name, options->target))
            snprintf(name + strlen(name), 8, "_model");
        return DN_OK;
    }
    if (!strspn(requested, LETTERS) || requested[strspn(requested, IDENTIFIER_CHARACTERS)] ||
        strlen(requested) >= DN_EXPORT_NAME_SIZE)
        return dn_fail(
            err, DN_ERR_ARG,
            "options.name='%s' must be a letter followed by at most %d letters, digits or "
            "underscores",
            requested, DN_EXPORT_NAME_SIZE - 2);
    if (is_reserved(requested, options->target))
        return dn_fail(err, DN_ERR_ARG,
                       "options.name='%s' is reserved in this target; use a name such as 'my_%s'",
                       requested, requested);
    snprintf(name, DN_EXPORT_NAME_SIZE, "%s", requested);
    return DN_OK;
}
