/* main.c: finds the command, runs it, and turns its result into output and an exit status. */
#include "cli/manual/writers.h"
#include "cli/mpi_jobs.h"
#include "cli/options.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/report_file.h"

#include <errno.h>
#include <omp.h>
#include <signal.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static void print_overview(FILE *stream) {
    fputs("dynode turns measured traces of a device into small differential-equation models.\n\n"
          "Usage: dynode COMMAND [ARGUMENTS]\n\n",
          stream);
    const cli_command *command;
    for (size_t i = 0; (command = cli_get_command(i)); i++)
        fprintf(stream, "  %-13s %s\n", command->name, command->summary);
    fputs("\n`dynode COMMAND --help` lists its options. Example:\n"
          "  dynode fit trace.csv -o model.h5\n",
          stream);
}

static dn_status parse_and_run(const cli_command *command, int argc, const char **argv,
                               cli_session *cli) {
    void *settings = dn_arena_allocate(&cli->arena, 1, command->settings_size);
    if (!settings || !cli->json)
        return dn_fail_out_of_memory(cli->err);
    bool is_help_requested = false;
    DN_TRY(cli_parse_command_line(cli, argc, argv, settings, &is_help_requested));
    if (is_help_requested) {
        cli_write_help(stdout, command);
        return DN_OK;
    }
    if (cli->thread_count)
        omp_set_num_threads((int)cli->thread_count);
    DN_TRY(cli_open_report(cli, argc, argv));
    DN_TRY(cli_finalize_mpi(cli, command->run(cli, settings)));
    if (cli->rank > 0)
        return DN_OK;
    DN_TRY(cli_save_report(cli));
    if (cli->as_json) {
        json_dumpf(cli->json, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    return DN_OK;
}

static int run_command(const cli_command *command, int argc, const char **argv) {
    dn_error err = {0};
    cli_session cli = {.command = command, .json = json_object(), .err = &err};
    cli.logger = (dn_logger){cli_log_warning, &cli};
    dn_status status = parse_and_run(command, argc, argv, &cli);
    dn_report_destroy(cli.report);
    json_decref(cli.json);
    dn_arena_free(&cli.arena);
    if (status == DN_OK)
        return cli.exit_status;
    if (cli.rank > 0) /* rank 0 prints the message, and would be killed if another failed first */
        return EXIT_SUCCESS;
    const int signal_status = cli_progress_end();
    fprintf(stderr, "dynode %s: %s\n", command->name,
            cli_translate_message(command, err.message).text);
    if (status == DN_ERR_CANCELLED && signal_status)
        return signal_status;
    if (status != DN_ERR_ARG)
        return EXIT_FAILURE;
    fprintf(stderr, "See `dynode %s --help`.\n", command->name);
    return EXIT_USAGE;
}

static int dispatch(int argc, const char **argv) {
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    const char *word = argc > 1 ? argv[1] : "";
    const cli_command *command;
    for (size_t i = 0; (command = cli_get_command(i)); i++)
        if (strcmp(word, command->name) == 0)
            return run_command(command, argc - 1, argv + 1);
    if (strcmp(word, "--version") == 0) {
        puts("dynode " DN_VERSION);
        return EXIT_SUCCESS;
    }
    bool is_help_requested =
        !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    if (!is_help_requested && argc > 1)
        fprintf(stderr, "dynode: there is no command '%s'.\n\n", word);
    print_overview(is_help_requested ? stdout : stderr);
    return is_help_requested ? EXIT_SUCCESS : EXIT_USAGE;
}

int main(int argc, const char **argv) {
    /* A closed pipe or a file size limit should fail a write, not kill a fit before it is saved. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "dynode: cannot write to standard output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
