/* report_file.c: checks the path of --report before a command, and saves the page after it. */
#include "cli/report_file.h"

#include "cli/output_path.h"
#include "cli/print.h"
#include "dynode/util/atomic_file.h"

#include <string.h>

enum { MAX_COMMAND_LINE_BYTES = 2000 };

static dn_status check_report_path(cli_session *cli) {
    const char *path = cli->report_path, *extension = strrchr(path, '.');
    /* `--report a.csv b.csv`, with the page's name forgotten, must not overwrite a measurement. */
    if (!extension || (strcasecmp(extension, ".html") != 0 && strcasecmp(extension, ".htm") != 0))
        return dn_fail(cli->err, DN_ERR_ARG, "--report takes a name that ends in .html, not '%s'",
                       path);
    const cli_list *lists[] = {&cli->arguments, &cli->string_values};
    for (size_t l = 0; l < DN_ARRAY_LENGTH(lists); l++)
        for (size_t i = 0; i < lists[l]->count; i++) {
            const char *word = lists[l]->items[i], *value = strchr(word, '='); /* NODE=FILE */
            if (cli_is_same_file(path, word) || (value && cli_is_same_file(path, value + 1)))
                return dn_fail(cli->err, DN_ERR_IO,
                               "%s: the command also reads or writes this file; choose another "
                               "--report",
                               path);
        }
    return dn_check_writable(path, cli->err);
}

dn_status cli_open_report(cli_session *cli, int argc, const char **argv) {
    if (!cli->report_path)
        return DN_OK;
    DN_TRY(check_report_path(cli));
    char title[DN_NAME_SIZE];
    snprintf(title, sizeof title, "dynode %s", argv[0]);
    DN_TRY(dn_report_create(title, &cli->report, cli->err));
    FILE *transcript = dn_report_get_transcript(cli->report);
    fputs("$ dynode", transcript);
    int i = 0;
    for (; i < argc && ftell(transcript) + strlen(argv[i]) < MAX_COMMAND_LINE_BYTES; i++)
        fprintf(transcript, strpbrk(argv[i], " ()*;&|<>$") ? " '%s'" : " %s", argv[i]);
    fputs(i < argc ? " …\n" : "\n", transcript);
    return DN_OK;
}

dn_status cli_save_report(cli_session *cli) {
    /* A command that was interrupted before it had a result leaves an older page unchanged. */
    if (!cli->report || dn_report_is_empty(cli->report))
        return DN_OK;
    DN_TRY(dn_report_save(cli->report, cli->report_path, cli->err));
    cli_json_set_string(cli->json, "report", cli->report_path);
    cli_print_text(cli, "Wrote the report %s.\n", cli->report_path);
    return DN_OK;
}
