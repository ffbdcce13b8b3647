/* tokenizer.c: splitting lines into cells with libcsv, and detecting the CSV dialect. */
#include "datasets/text/tokenizer.h"

#include "datasets/table.h"
#include "datasets/text/line_reader.h"
#include "dynode/error.h"

#include <ctype.h>

#include <string.h>

enum { TEXT_BUFFER_SIZE = 2 * DN_MAX_LINE_BYTES, MAX_SAMPLE_ROWS = 400 };

dn_status dn_tokenizer_open(dn_tokenizer *tokenizer, dn_error *err) {
    *tokenizer = (dn_tokenizer){.is_row_complete = true, .text_buffer = malloc(TEXT_BUFFER_SIZE)};
    tokenizer->row.cells = malloc(DN_MAX_COLUMNS * sizeof(dn_cell));
    csv_init(&tokenizer->parser, CSV_REPALL_NL);
    csv_set_blk_size(&tokenizer->parser, 1 << 16);
    return tokenizer->text_buffer && tokenizer->row.cells ? DN_OK : dn_fail_out_of_memory(err);
}

void dn_tokenizer_close(dn_tokenizer *tokenizer) {
    csv_free(&tokenizer->parser);
    free(tokenizer->text_buffer);
    free(tokenizer->row.cells);
}

static void append_cell(void *bytes, size_t length, void *context) {
    dn_tokenizer *tokenizer = context;
    const char *start = length > 0 ? bytes : "";
    for (; length > 0 && isspace((unsigned char)*start); length--)
        start++;
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    bool is_full = tokenizer->row.cell_count == DN_MAX_COLUMNS ||
                   tokenizer->text_length + length >= TEXT_BUFFER_SIZE;
    tokenizer->has_overflowed |= is_full && length > 0;
    if (is_full || (length == 0 && tokenizer->dialect.delimiter == ' '))
        return;
    char *text = memcpy(tokenizer->text_buffer + tokenizer->text_length, start, length);
    text[length] = '\0';
    tokenizer->text_length += length + 1;
    tokenizer->row.cells[tokenizer->row.cell_count++] =
        dn_parse_cell(text, tokenizer->dialect.decimal_mark);
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((dn_tokenizer *)context)->is_row_complete = true;
}

static void parse_bytes(dn_tokenizer *tokenizer, const char *text, size_t length) {
    tokenizer->has_overflowed |=
        csv_parse(&tokenizer->parser, text, length, append_cell, end_row, tokenizer) != length ||
        csv_get_buffer_size(&tokenizer->parser) > TEXT_BUFFER_SIZE;
}

void dn_tokenizer_split_line(dn_tokenizer *tokenizer, const char *line, size_t length) {
    if (tokenizer->is_row_complete)
        tokenizer->row.cell_count = tokenizer->text_length = 0;
    tokenizer->is_row_complete = false;
    csv_set_delim(&tokenizer->parser, (unsigned char)tokenizer->dialect.delimiter);
    for (const char *tab;
         tokenizer->dialect.delimiter == ' ' && (tab = memchr(line, '\t', length));) {
        parse_bytes(tokenizer, line, (size_t)(tab - line));
        parse_bytes(tokenizer, " ", 1);
        length -= (size_t)(tab + 1 - line);
        line = tab + 1;
    }
    parse_bytes(tokenizer, line, length);
    parse_bytes(tokenizer, "\n", 1);
}

/* Counts the digits in the numeric cells of `row`; 0 if it has a single cell. */
static size_t count_digits(const dn_text_row *row, dn_csv_dialect dialect) {
    size_t count = 0;
    for (const dn_cell *cell = row->cells;
         row->cell_count > 1 && cell < row->cells + row->cell_count; cell++)
        /* The comma-delimited cell "5 100" is more likely the middle of 0,5 100,2. */
        if (dn_cell_is_value(cell) && !(dialect.delimiter == ',' && cell->kind == DN_CELL_NUMBER &&
                                        !*cell->unit && strchr(cell->text, ' ')))
            for (const char *c = cell->text; *c; c++)
                count += *c >= '0' && *c <= '9';
    return count;
}

/* Only rows of data count, as a preamble may be written in another locale. */
static void add_decimal_evidence(const dn_text_row *row, dn_decimal_evidence *evidence) {
    size_t value_count = 0;
    for (size_t i = 0; i < row->cell_count; i++)
        value_count += dn_cell_is_value(&row->cells[i]);
    for (size_t i = 0; i < row->cell_count && value_count > 1; i++)
        dn_decimal_evidence_add_cell(evidence, &row->cells[i], i);
}

/* Counts the digits in numeric cells, with weight 8 in rows as wide as the previous row. The row
 * limit is independent of the dialect, so that all dialects are scored on the same lines. */
static size_t score_dialect(dn_tokenizer *tokenizer, const char *text, size_t max_row_count,
                            dn_decimal_evidence *evidence) {
    size_t consistent_digit_count = 0, width = 0, other_digit_count = 0;
    for (size_t row_count = 0; *text && row_count < max_row_count; text += strspn(text, "\r\n")) {
        size_t length = strcspn(text, "\r\n");
        dn_tokenizer_split_line(tokenizer, text, length);
        if (!tokenizer->is_row_complete)
            csv_fini(&tokenizer->parser, NULL, NULL, NULL);
        tokenizer->is_row_complete = true;
        size_t digit_count = count_digits(&tokenizer->row, tokenizer->dialect);
        *(tokenizer->row.cell_count == width ? &consistent_digit_count : &other_digit_count) +=
            digit_count;
        add_decimal_evidence(&tokenizer->row, evidence);
        width = tokenizer->row.cell_count;
        row_count += strspn(text, "0123456789+-.,;eE\"\t ") > length / 2;
        text += length;
    }
    return 8 * consistent_digit_count + other_digit_count;
}

void dn_tokenizer_detect_dialect(dn_tokenizer *tokenizer, const char *sample) {
    char best_delimiter = '\t';
    size_t best_score = 0;
    dn_decimal_evidence evidence = {0};
    for (const char *delimiter = "\t;,| "; *delimiter; delimiter++) {
        if (!strchr(sample, *delimiter))
            continue;
        dn_decimal_evidence candidate = {0};
        tokenizer->dialect = (dn_csv_dialect){*delimiter, 0};
        size_t score = score_dialect(tokenizer, sample, MAX_SAMPLE_ROWS, &candidate);
        /* Spaces also split dates and comments, so they must score 25% higher. */
        if (score > best_score + (*delimiter == ' ' ? best_score / 4 : 0)) {
            best_score = score;
            best_delimiter = *delimiter;
            evidence = candidate;
        }
    }
    tokenizer->dialect = (dn_csv_dialect){best_delimiter, 0};
    if (evidence.vote_counts[0] + evidence.vote_counts[1] == 0) { /* a later row may decide */
        evidence = (dn_decimal_evidence){0};
        score_dialect(tokenizer, sample, SIZE_MAX, &evidence);
    }
    tokenizer->dialect.decimal_mark = dn_infer_decimal_mark(&evidence, best_delimiter);
    tokenizer->has_overflowed = false;
}
