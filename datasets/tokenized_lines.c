/* tokenized_lines.c: splits lines into tokens with libcsv. */
#include "datasets/tokenized_lines.h"

#include "base/c_locale.h"
#include "datasets/column_names.h"
#include "datasets/error_context.h"
#include "datasets/text/line_reader.h"
#include "dynode/util/memory.h"

#include <csv.h>
#include <string.h>

typedef struct {
    dn_tokenized_line line;
    char *write_position; /* of the next token */
    struct csv_parser parser;
} line_tokenizer;

static void replace_decimal_comma(char *token) {
    char *comma = strchr(token, ',');
    if (comma && comma == strrchr(token, ',') &&
        strspn(token, "+-0123456789") == (size_t)(comma - token))
        *comma = '.';
}

static void append_token(void *text, size_t length, void *context) {
    line_tokenizer *tokenizer = context;
    if (length == 0 && tokenizer->line.separator == ' ')
        return;
    char *token = tokenizer->line.tokens[tokenizer->line.token_count++] = tokenizer->write_position;
    memcpy(token, length ? text : "", length);
    token[length] = '\0';
    tokenizer->write_position += length + 1;
    if (tokenizer->line.separator == ';')
        replace_decimal_comma(token);
}

static char find_separator(const char *text) {
    bool is_quoted = false, is_in_overrides = false, has_commas = false;
    for (const char *c = text; *c; c++) {
        is_quoted ^= *c == '"';
        if (!is_quoted && *c == ';')
            return ';';
        is_in_overrides |= !is_quoted && (*c == ':' || *c == '=');
        has_commas |= !is_quoted && !is_in_overrides && *c == ',';
    }
    return has_commas ? ',' : text[strcspn(text, "\t ")] == '\t' ? '\t' : ' ';
}

/* A spreadsheet error value such as #N/A is not a comment. */
static void strip_comment(char *text) {
    static const char errors[] = "N/A REF! DIV/0! VALUE! NAME? NUM! NULL!";
    const char *start = text + (*text == '"');
    const bool is_comment_line =
        *start == '#' && !dn_is_word_in_list(start + 1, strcspn(start + 1, ",;\t\" "), errors);
    char *comment_start = is_comment_line ? text : strstr(text, "# ");
    if (comment_start)
        *comment_start = '\0';
}

static bool tokenize_line(line_tokenizer *tokenizer, char *text) {
    text += strspn(text, " \t");
    strip_comment(text);
    tokenizer->line.separator = find_separator(text);
    for (char *tab = text; tokenizer->line.separator == ' ' && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    tokenizer->line.token_count = 0;
    csv_set_delim(&tokenizer->parser, (unsigned char)tokenizer->line.separator);
    size_t length = strlen(text);
    bool is_complete =
        csv_parse(&tokenizer->parser, text, length, append_token, NULL, tokenizer) == length;
    csv_fini(&tokenizer->parser, append_token, NULL, tokenizer);
    while (tokenizer->line.token_count > 0 &&
           !*tokenizer->line.tokens[tokenizer->line.token_count - 1])
        tokenizer->line.token_count--;
    return is_complete;
}

static dn_status read_lines(line_tokenizer *tokenizer, dn_line_reader *reader, char *token_buffer,
                            dn_tokenized_line_handler *handler, void *context, dn_error *err) {
    for (char *text;;) {
        DN_TRY(dn_line_reader_read_line(reader, &text, err));
        if (!text)
            return DN_OK;
        bool has_comment = strchr(text, '#');
        tokenizer->line.line_number = reader->line_number;
        tokenizer->write_position = token_buffer;
        if (strlen(text) > DN_MAX_LINE_BYTES)
            return dn_fail(err, DN_ERR_DATA, "line %zu exceeds the limit of 1 MB",
                           reader->line_number);
        if (!tokenize_line(tokenizer, text))
            return dn_fail_out_of_memory(err);
        dn_status status =
            tokenizer->line.token_count ? handler(context, &tokenizer->line, err) : DN_OK;
        if (status != DN_OK)
            return dn_fail(err, status, "line %zu: %s", tokenizer->line.line_number,
                           err ? err->message : "");
        tokenizer->line.follows_blank_line =
            !tokenizer->line.token_count && (tokenizer->line.follows_blank_line || !has_comment);
    }
}

static dn_status read_file(const char *path, dn_tokenized_line_handler *handler, void *context,
                           dn_error *err) {
    DN_SCOPED_C_LOCALE;
    DN_SCOPED_ARENA(arena);
    __attribute__((cleanup(dn_line_reader_close))) dn_line_reader reader = {0};
    DN_TRY(dn_line_reader_open(&reader, path, err));
    line_tokenizer tokenizer = {.line.tokens = DN_NEW(&arena, char *, DN_MAX_LINE_BYTES + 1)};
    char *token_buffer = DN_NEW(&arena, char, DN_MAX_LINE_BYTES + 1);
    if (arena.failed || csv_init(&tokenizer.parser, 0) != 0)
        return dn_fail_out_of_memory(err);
    dn_status status = read_lines(&tokenizer, &reader, token_buffer, handler, context, err);
    csv_free(&tokenizer.parser);
    return status;
}

dn_status dn_read_tokenized_lines(const char *path, dn_tokenized_line_handler *handler,
                                  void *context, dn_error *err) {
    return dn_prefix_error_path(path, read_file(path, handler, context, err), err);
}
