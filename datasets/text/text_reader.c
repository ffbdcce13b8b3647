/* text_reader.c: reading delimited text. */
#include "datasets/formats.h"
#include "datasets/number.h"
#include "datasets/text/block_parser.h"
#include "datasets/text/line_reader.h"
#include "datasets/text/tokenizer.h"
#include "dynode/error.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    dn_line_reader lines;
    dn_tokenizer tokenizer;
    dn_block_parser parser;
} text_reader;

/* Consumes the buffered lines of plain numbers without splitting them first. */
static dn_status parse_numeric_lines(text_reader *reader, dn_error *err) {
    dn_line_reader *lines = &reader->lines;
    const dn_csv_dialect dialect = reader->tokenizer.dialect;
    const size_t width = dn_block_parser_get_fast_path_width(&reader->parser);
    double values[DN_MAX_COLUMNS];
    if (width == 0 || !dialect.decimal_mark || !reader->tokenizer.is_row_complete)
        return DN_OK;
    for (const char *next; (next = dn_parse_numeric_line(lines->next, lines->end, dialect.delimiter,
                                                         dialect.decimal_mark, values, width));) {
        lines->next += next - lines->next;
        DN_TRY(dn_block_parser_add_numbers(&reader->parser, values, ++lines->line_number, err));
    }
    return DN_OK;
}

/* Extrapolates from the first buffer to the size of the file; 0 for a pipe. */
static size_t estimate_line_count(const dn_line_reader *lines) {
    enum { MAX_ESTIMATE = 1 << 25 };
    struct stat status;
    double count = 0;
    for (const char *c = lines->next; (c = strchr(c, '\n')); c++)
        count++;
    if (count == 0 || fstat(fileno(lines->stream), &status) != 0)
        return 0;
    return (size_t)fmin(1.05 * count * (double)status.st_size / (double)(lines->end - lines->next),
                        MAX_ESTIMATE);
}

static dn_status parse_line(text_reader *reader, const char *line, dn_error *err) {
    dn_tokenizer *tokenizer = &reader->tokenizer;
    if (tokenizer->is_row_complete)
        tokenizer->row.line_number = reader->lines.line_number;
    dn_tokenizer_split_line(tokenizer, line, strlen(line));
    if (tokenizer->has_overflowed)
        return dn_fail(err, DN_ERR_DATA, "line %zu exceeds the limit of %d columns or 1 MB%s",
                       tokenizer->row.line_number, DN_MAX_COLUMNS,
                       tokenizer->is_row_complete ? "" : "; it may have an unclosed quote");
    return tokenizer->is_row_complete
               ? dn_block_parser_add_row(&reader->parser, &tokenizer->row, err)
               : DN_OK;
}

static dn_status read_blocks(text_reader *reader, const char *path, dn_error *err) {
    DN_TRY(dn_line_reader_open(&reader->lines, path, err));
    DN_TRY(dn_tokenizer_open(&reader->tokenizer, err));
    dn_tokenizer_detect_dialect(&reader->tokenizer, reader->lines.next);
    reader->tokenizer.dialect.decimal_mark =
        dn_select_decimal_mark(reader->parser.file, reader->tokenizer.dialect.decimal_mark);
    reader->parser.is_space_delimited = reader->tokenizer.dialect.delimiter == ' ';
    reader->parser.expected_row_count = estimate_line_count(&reader->lines);
    for (;;) {
        char *line = NULL;
        DN_TRY(parse_numeric_lines(reader, err));
        DN_TRY(dn_line_reader_read_line(&reader->lines, &line, err));
        if (!line)
            break;
        DN_TRY(parse_line(reader, line, err));
    }
    if (!reader->tokenizer.is_row_complete)
        return dn_fail(err, DN_ERR_DATA,
                       "line %zu: a quote is never closed; the file may be truncated",
                       reader->tokenizer.row.line_number);
    dn_block_parser_finish(&reader->parser,
                           reader->lines.is_unterminated ? reader->lines.line_number : 0);
    if (reader->parser.file->table_count > 0)
        return DN_OK;
    const dn_text_row *last_row = &reader->parser.header_rows[0];
    if (last_row->cell_count == 0)
        return dn_fail(err, DN_ERR_DATA, "the file is empty");
    return dn_fail(err, DN_ERR_DATA,
                   "no data: no row contains numbers; line %zu starts with '%.60s'",
                   last_row->line_number, last_row->cells->text);
}

dn_status dn_read_text(dn_trace_file *file, dn_traces *set, dn_error *err) {
    text_reader reader = {.parser.file = file};
    dn_status status =
        read_blocks(&reader, file->content_path ? file->content_path : file->path, err);
    dn_block_parser_clear(&reader.parser);
    dn_tokenizer_close(&reader.tokenizer);
    dn_line_reader_close(&reader.lines);
    return status == DN_OK ? dn_extract_traces(file, set, err) : status;
}
