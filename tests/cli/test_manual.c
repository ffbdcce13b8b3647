/* test_manual.c: the help, the man page, the completion and the manual agree with the command. */
#include "tests/support/command.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#define MANUAL DN_SOURCE_DIR "/notebooks-free-docs"

Test(manual, the_page_of_commands_is_current) {
    cr_expect_eq(run_shell("dynode manual markdown | cmp - '" MANUAL "/commands.md'").status, 0,
                 "run: build/dynode manual markdown -o notebooks-free-docs/commands.md");
}

Test(manual, the_page_of_the_c_api_shows_the_program_that_is_tested) {
    cr_expect(strstr(read_text_file(MANUAL "/c-api.md"),
                     read_text_file(DN_SOURCE_DIR "/tests/install/consumer/fit_and_export.c")));
}

/* Runs a page's sh blocks as one script, without the lines that build, and with quick fits. */
static const char *run_page(const char *path) {
    return run_checked("sed -n '/^```sh$/,/^```$/{/^```/d; /^\\.\\/run /d; "
                       "s/^dynode fit /&--effort quick --threads 1 /; p}' '%s' >page.sh && "
                       "bash -e page.sh",
                       path);
}

Test(manual, the_example_of_the_readme_runs) {
    const char *output = run_page(DN_SOURCE_DIR "/README.md");
    cr_expect(strstr(output, "ngspice transient: agrees"), "%s", output);
}

static double get_measurement(const char *output, const char *name) {
    const char *line = strstr(output, format_text("\n%s ", name));
    cr_assert(line, "%s", output);
    return strtod(strchr(line, '=') + 1, NULL);
}

Test(manual, the_circuits_of_the_tutorial_behave_like_the_measured_devices) {
    const char *output = run_page(MANUAL "/tutorial.md");
    /* The simulated cell conducts 0.17 sinh(0.05 * 0.1) A when it is fully on. */
    cr_expect_float_eq(get_measurement(output, "read_one") / -0.85e-3, 1, 0.15);
    cr_expect_gt(get_measurement(output, "read_one") / get_measurement(output, "read_zero"), 5);
    /* The cycles of the varying cell have 0.012 to 0.019 times that current. */
    const double on[] = {get_measurement(output, "on1"), get_measurement(output, "on2")};
    for (int i = 0; i < 2; i++) {
        cr_expect_float_eq(on[i] / 0.85e-3, 0.0155, 0.005);
        cr_expect_gt(on[i] / get_measurement(output, format_text("off%d", i + 1)), 5);
    }
    cr_expect_neq(on[0], on[1]);
    const char *expected = run_checked(
        "dynode simulate colloid --set R_s=1k --wave sine:5V,0.2Hz,cycles=4 -o true.csv "
        ">&2 && cut -d, -f3 true.csv | sort -g | tail -n 1");
    cr_expect_float_eq(get_measurement(output, "peak") / strtod(expected, NULL), 1, 0.1);
}

Test(manual, the_readme_lists_every_page) {
    run_checked("for page in '" MANUAL "'/*.md; do "
                "grep -qF \"/$(basename \"$page\")) |\" '" DN_SOURCE_DIR "/README.md' || "
                "{ echo \"$page\" >&2; exit 1; }; done");
}

Test(manual, the_overview_and_the_man_page_have_every_command) {
    run_checked("dynode --help >help && dynode manual man >man && "
                "for file in '" DN_SOURCE_DIR
                "'/cli/commands/*.c; do name=$(basename \"$file\" .c); "
                "grep \"^  $name \" help && grep -x \".SS $name\" man || exit; done");
    cr_expect(strstr(read_text_file(get_temporary_path("man")),
                     ".TP\n\\fB\\-o, \\-\\-out MODEL.h5\\fR\n"));
}

/* Bash gives the function the command, the word at the cursor and the word before it. */
static const char *get_completions(const char *before, const char *word) {
    return run_checked("bash -c '. ./completion; COMP_WORDS=(dynode %s \"%s\"); "
                       "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                       "_dynode dynode \"${COMP_WORDS[@]: -1}\" \"${COMP_WORDS[-2]}\"; "
                       "printf %%s \"${COMPREPLY[*]}\"'",
                       before, word);
}

Test(manual, bash_completes_commands_options_and_choices) {
    run_checked("dynode manual bash -o completion");
    cr_expect_str_eq(get_completions("", "hop"), "hopfield");
    cr_expect_str_eq(get_completions("fit a.csv", "--ea"), "--each");
    cr_expect_str_eq(get_completions("fit a.csv", "--thr"), "--threads");
    cr_expect_str_eq(get_completions("fit a.csv --between", ""), "linear hold");
    cr_expect_str_eq(get_completions("reservoir", "he"), "henon");
    cr_expect_str_eq(get_completions("fit", "a"), "", "file names are left to bash");
}
