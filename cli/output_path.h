/* output_path.h: checking output paths before the work starts. */
#ifndef DN_CLI_OUTPUT_PATH_H
#define DN_CLI_OUTPUT_PATH_H

#include "cli/command.h"

/* Fails if `path` cannot be written, or if it is one of the command's arguments. */
dn_status cli_check_output_path(cli_session *cli, const char *path);

/* Fails if the two paths are one file. `input` may be NULL. */
dn_status cli_check_distinct_files(cli_session *cli, const char *path, const char *input);

/* Succeeds if the directory exists. */
dn_status cli_create_directory(cli_session *cli, const char *directory);

/* Whether the two paths are one file, or will be once it is written. */
bool cli_is_same_file(const char *a, const char *b);

#endif
