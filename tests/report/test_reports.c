/* test_reports.c: the pages of --report, read as text and as coordinates. */
#include "dynode/trace_io.h"
#include "tests/support/command.h"
#include "tests/support/device.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void write_files(void) {
    ASSERT_OK(dn_model_save(fit_tiny_model(), get_temporary_path("m.h5"), &err));
    write_device_file("unseen.csv", (trace_options){.wave = 9});
}
TestSuite(reports, .init = write_files);

static size_t count_occurrences(const char *text, const char *word) {
    size_t count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

/* Runs the command, and checks what must hold for every page. */
static const char *run_report(const char *command) {
    run_checked("rm -f r.html && dynode %s --report r.html", command);
    const char *page = read_text_file(get_temporary_path("r.html"));
    cr_assert(strstr(page, "<body>\n<h1>"), "%s: the summary is not first", command);
    cr_expect(strlen(page) < 2000000, "%s", command);
    cr_expect_gt(count_occurrences(page, "<svg "), 0, "%s", command);
    cr_expect_eq(count_occurrences(page, "<svg "), count_occurrences(page, "</svg>"), "%s",
                 command);
    cr_expect_eq(count_occurrences(page, "://"), count_occurrences(page, "xmlns='http://"), "%s",
                 command);
    cr_expect_eq(run_shell("sed '/<pre>/,$d' r.html | grep -E \"[-ML '>](nan|inf)[^a-z]\"").status,
                 1, "%s", command);
    return page;
}

#define EXPECT_IN(page, words) cr_expect(strstr(page, words), "'%s' is missing", words)

/* The figure whose caption starts with these words. */
static const char *find_figure(const char *page, const char *caption) {
    const char *end = strstr(page, format_text("<figcaption>%s", caption)), *start = end;
    cr_assert(end, "no figure '%s'", caption);
    while (strncmp(start, "<svg ", 5) != 0)
        start--;
    return format_text("%.*s", (int)(end - start), start);
}

/* The pixel of a tick's label on the y axis. */
static double get_tick_pixel(const char *figure, const char *label) {
    const char *position = strstr(figure, format_text("text-anchor='end'>%s</text>", label));
    cr_assert(position, "no tick '%s'", label);
    while (strncmp(position, " y='", 4) != 0)
        position--;
    return strtod(position + 4, NULL);
}

/* The highest and the lowest pixel of the blue line. */
static void get_line_extent(const char *figure, double *top, double *bottom) {
    char *position = strstr(strstr(figure, "stroke='#0072b2'"), " d='") + 4;
    for (*top = INFINITY, *bottom = -INFINITY; *position != '\''; position++)
        if (*position == ' ') {
            *top = fmin(*top, strtod(position, NULL));
            *bottom = fmax(*bottom, strtod(position, NULL));
        }
}

Test(reports, eval_has_a_summary_and_every_plot_with_units) {
    const json_t *plain = run_dynode_json("eval m.h5 unseen.csv");
    const char *page = run_report("eval m.h5 unseen.csv");
    EXPECT_IN(page, format_text("its error is %.3g %%", 100 * get_json_number(plain, "nrmse")));
    EXPECT_IN(page, format_text("without memory %.3g", get_json_number(plain, "memoryless_nrmse")));
    EXPECT_IN(find_figure(page, "The measured output"), "95 % interval");
    EXPECT_IN(find_figure(page, "The model minus"), "A)</text>");
    EXPECT_IN(find_figure(page, "The output against"), ">voltage (V)<");
    EXPECT_IN(find_figure(page, "The same on a log"), ">10⁻⁷<");

    json_t *reported = json_deep_copy(run_dynode_json("eval m.h5 unseen.csv --report r.html"));
    cr_expect_str_eq(get_json_string(reported, "report"), "r.html");
    json_object_del(reported, "report");
    cr_expect(json_equal(reported, plain), "the page changed the result");
    json_decref(reported);
}

Test(reports, a_poor_model_is_graded_poor) {
    run_checked("awk -F, -v OFS=, 'NR > 1 { $3 = -$3 } 1' unseen.csv >mirrored.csv");
    EXPECT_IN(run_report("eval m.h5 mirrored.csv"), "<h1>The model does no better than a constant");
    run_checked("awk -F, -v OFS=, 'NR > 1 { $3 = $2 * 0.6e-6 } 1' unseen.csv >resistor.csv");
    EXPECT_IN(run_report("eval m.h5 resistor.csv"), "<h1>The model does no better than a");
}

Test(reports, spans_outside_the_trained_range_are_marked) {
    const char *page = run_report("simulate m.h5 --wave sine:9V,5Hz --dt 1ms --band -o out.csv");
    EXPECT_IN(page, "<h1>This simulation extrapolates");
    EXPECT_IN(find_figure(page, "The simulated output"), "outside the trained range");
    page = run_report("simulate m.h5 --wave sine:0.6V,10Hz --dt 1ms -o out.csv");
    cr_expect_not(strstr(page, "outside the trained range"));
}

Test(reports, a_million_samples_keep_their_spikes) {
    DN_SCOPED_TRACES(set);
    dn_trace *trace;
    set.signals = (dn_signals){1, 1, {{"voltage", "V"}}, {{"current", "A"}}};
    ASSERT_OK(dn_traces_append(&set, 1000000, "long", &trace, &err));
    for (size_t k = 0; k < trace->length; k++) {
        trace->time[k] = 1e-3 * (double)k;
        trace->inputs[0][k] = sin(1e-3 * (double)k);
        trace->outputs[0][k] = 1e-6 * (trace->inputs[0][k] + 0.3 * sin((double)(k * k % 9973)));
    }
    trace->outputs[0][123457] = 8e-6;
    trace->outputs[0][765431] = -4e-6;
    ASSERT_OK(dn_traces_write(get_temporary_path("long.h5"), &set, false, &err));
    const char *page = run_report("inspect long.h5");
    const char *const captions[] = {"The output as it was read", "The output against"};
    for (size_t i = 0; i < 2; i++) {
        const char *figure = find_figure(page, captions[i]);
        const double zero = get_tick_pixel(figure, "0"),
                     microamp = (zero - get_tick_pixel(figure, "4")) / 4;
        double top, bottom;
        get_line_extent(figure, &top, &bottom);
        EXPECT_IN(figure, ">current (µA)<");
        cr_expect_float_eq((zero - top) / microamp, 8, 0.02);
        cr_expect_float_eq((zero - bottom) / microamp, -4, 0.02);
    }
}

Test(reports, page_size_is_bounded) {
    run_checked(
        "awk 'BEGIN { print \"trace,time (s),a,b,c,d,e,f,g,h\"; for (k = 0; k < 36000; k++) {"
        "printf \"%%d,%%d\", k / 6000, k %% 6000;"
        "for (i = 0; i < 8; i++) printf \",%%.3f\", rand(); print \"\" } }' >noise.csv");
    const char *page = run_report("inspect noise.csv --input a --input b --input c --input d "
                                  "--output e --output f --output g --output h");
    EXPECT_IN(page, "more figures are omitted");
    cr_expect_eq(count_occurrences(page, "<figure>"), count_occurrences(page, "</figure>"));
}

Test(reports, flat_tiny_and_missing_values_are_drawn) {
    write_temporary_file("odd.csv",
                         "time (s),voltage (V),current (A)\n0,1,0\n1,1,\n2,1,1e-300\n3,1,0\n");
    run_report("inspect odd.csv");
    write_temporary_file("sweep.csv", "voltage (V),current (A)\n0,1e200\n1,-1e200\n2,3\n");
    EXPECT_IN(run_report("inspect sweep.csv"), ">sample<");
}

Test(reports, clock_times_and_long_names_stay_readable) {
    write_temporary_file(
        "clock.csv",
        "time (s),voltage (V),the current that flows from the top electrode to the ground "
        "(mA)\n1700000000,0,1\n1700000000.01,1,2\n1700000000.02,0,3\n");
    const char *figure = find_figure(run_report("inspect clock.csv"), "The output as it was read");
    EXPECT_IN(figure, ">time − 1700000000 s (ms)<");
    EXPECT_IN(figure, "… (mA)<");
}

Test(reports, labels_stay_text) {
    write_temporary_file("<b>.csv",
                         "time (s),</text><i>&amp; (V),</pre><img> %s%n (A)\n0,0,1\n1,1,2\n");
    const char *page = run_report("inspect '<b>.csv'");
    EXPECT_IN(page, "&#60;/text&#62;&#60;i&#62;&#38;amp; (V)</text>");
    EXPECT_IN(page, "&#60;img&#62; %s%n");
    cr_expect_eq(count_occurrences(page, "<b>") + count_occurrences(page, "<i>") +
                     count_occurrences(page, "<img"),
                 0);
}

Test(reports, a_path_that_cannot_be_written_fails_before_the_work) {
    expect_dynode_error("fit unseen.csv -o new.h5 --report nowhere/r.html", 1,
                        "r.html*cannot write");
    cr_expect_eq(run_shell("test -e new.h5").status, 1);
    write_temporary_file("old.html", "kept");
    expect_dynode_error("eval m.h5 missing.csv --report old.html", 1, "missing.csv");
    cr_expect_str_eq(read_text_file(get_temporary_path("old.html")), "kept");
}

Test(reports, a_page_replaces_no_input_and_no_other_output) {
    const char *before = read_text_file(get_temporary_path("unseen.csv")),
               *conflict = "also reads or writes";
    run_checked("ln -s unseen.csv link.html");
    expect_dynode_error("eval m.h5 --report unseen.csv unseen.csv", 2, "ends in .html");
    expect_dynode_error("eval m.h5 unseen.csv --report link.html", 1, conflict);
    expect_dynode_error("simulate m.h5 --drive unseen.csv -o out.csv --report link.html", 1,
                        conflict);
    expect_dynode_error("network cube --drive 1=unseen.csv --report link.html", 1, conflict);
    expect_dynode_error("fit unseen.csv -o both.html --report ./both.html", 1, conflict);
    expect_dynode_error("export m.h5 --to c -o d.h --report r.html", 2, "--report needs --check");
    cr_expect_str_eq(read_text_file(get_temporary_path("unseen.csv")), before);
}

Test(reports, the_commands_on_models_have_pages) {
    EXPECT_IN(run_report("fit unseen.csv -o new.h5 " TINY_FIT), "on held-out samples");
    write_device_file("other.csv", (trace_options){.wave = 1});
    const char *page = run_report("fit --each unseen.csv other.csv -o models " TINY_FIT);
    EXPECT_IN(page, "<h1>2 of 2 devices were fitted");
    EXPECT_IN(find_figure(page, "The error of each fit"), ">other<");
    EXPECT_IN(run_report("inspect m.h5"), "One steady cycle");
    EXPECT_IN(run_report("export m.h5 --to c -o d.h --check"), "<h1>The exported file agrees");
    page = run_report("compare unseen.csv --models threshold --effort quick --threads 1");
    EXPECT_IN(find_figure(page, "The ranking"), ">threshold<");
}

Test(studies, characterize_network_and_hopfield_have_pages) {
    const char *page = run_report("characterize wox --frequencies 1,10 --widths 1m,2m,5m");
    EXPECT_IN(find_figure(page, "One steady cycle"), ">10 Hz<");
    EXPECT_IN(find_figure(page, "Paired pulses of"), ">5 ms<");
    EXPECT_IN(find_figure(run_report("network cube --threads 1"), "Amplitude"), ">frequency (Hz)<");
    page = run_report("hopfield --trials 100 --sheets 2 --threads 1");
    cr_expect_eq(count_occurrences(find_figure(page, "The energy of 16 states"), "r='5'"), 16);
}

Test(studies, figures_without_information_are_omitted) {
    const char *page = run_report("characterize diode --frequencies 1");
    cr_expect_null(strstr(page, "<figcaption>Paired pulses"));
    cr_expect_null(strstr(page, "<figcaption>The excess"));
    cr_expect_null(strstr(page, "<figcaption>The areas"));
    run_checked("printf 't,V,I\\n0,0,1\\n1,5,2\\n2,5,3\\n3,0,4\\n' >square.csv");
    cr_expect_null(strstr(run_report("inspect square.csv"), "The output against the input"));
}

#define SMALL " --device wox --nodes 4 --seeds 1 --threads 1"

Test(studies, reservoirs_have_pages_beside_their_controls) {
    const char *page = run_report("reservoir henon --steps 300" SMALL);
    EXPECT_IN(page, "without a reservoir");
    EXPECT_IN(find_figure(page, "The Hénon attractor"), ">x(n + 1)<");
    EXPECT_IN(run_report("reservoir memory --steps 400" SMALL), "delay in steps");
    page = run_report("reservoir sonds --steps 200 --sweep step=1m,5m --sweep high=1:2:3" SMALL);
    cr_expect_eq(count_occurrences(find_figure(page, "The test score"), "font-size='10'"), 6);

    const json_t *result = run_dynode_json("reservoir waveforms --report r.html" SMALL);
    const json_t *row = json_array_get(json_object_get(result, "confusion"), 0);
    const json_int_t correct_count =
        json_integer_value(json_array_get(json_object_get(row, "predicted"), 0));
    const char *matrix =
        find_figure(read_text_file(get_temporary_path("r.html")), "The confusion matrix");
    cr_expect_eq(strtol(strchr(strstr(matrix, "font-size='10'"), '>') + 1, NULL, 10),
                 correct_count);
}

Test(studies, a_reservoir_no_better_than_its_control_is_reported_in_the_headline) {
    run_checked("awk 'BEGIN { print \"time (s),u,y\"; for (k = 0; k < 400; k++) {"
                "u = rand(); print k \",\" u \",\" 2 * u } }' >linear.csv");
    EXPECT_IN(run_report("reservoir series --data linear.csv" SMALL),
              "<h1>The reservoir adds nothing");
}
