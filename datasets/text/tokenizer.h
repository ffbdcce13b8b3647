/* tokenizer.h: splitting lines into cells, and detecting the delimiter and decimal mark. */
#ifndef DN_DATASETS_TEXT_TOKENIZER_H
#define DN_DATASETS_TEXT_TOKENIZER_H

#include "datasets/text/cells.h"
#include "dynode/error.h"

#include <csv.h>

typedef struct {
    char delimiter;    /* a space stands for any run of spaces and tabs */
    char decimal_mark; /* 0 if it is undecidable */
} dn_csv_dialect;

typedef struct {
    dn_csv_dialect dialect;
    struct csv_parser parser;
    dn_text_row row;
    char *text_buffer; /* of the row's cells */
    size_t text_length;
    bool is_row_complete; /* false while a quoted cell continues on the next line */
    bool has_overflowed;
} dn_tokenizer;

/* Close the tokenizer even after a failure. */
dn_status dn_tokenizer_open(dn_tokenizer *tokenizer, dn_error *err);
void dn_tokenizer_close(dn_tokenizer *tokenizer);

/* Selects the delimiter that parses the most digits as numbers in `sample`, the start of a file,
 * and the decimal mark that those numbers show. */
void dn_tokenizer_detect_dialect(dn_tokenizer *tokenizer, const char *sample);

/* Parses `line` into tokenizer->row, or appends to the row if it was incomplete. */
void dn_tokenizer_split_line(dn_tokenizer *tokenizer, const char *line, size_t length);

#endif
