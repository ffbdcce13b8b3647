/* line_reader.h: buffered reading of a text file's lines, converted to UTF-8. */
#ifndef DN_DATASETS_TEXT_LINE_READER_H
#define DN_DATASETS_TEXT_LINE_READER_H

#include "dynode/error.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdio.h>

enum { DN_MAX_LINE_BYTES = 1 << 20 };

typedef struct {
    FILE *stream;
    bool is_utf16;
    iconv_t decoder;
    char *raw; /* bytes not yet decoded */
    size_t raw_count;
    char *buffer, *next, *end;       /* [next, end) is unread, and *end is zero */
    size_t line_number;              /* of the last line returned */
    bool is_at_eof, is_unterminated; /* the latter: that line had no terminator */
} dn_line_reader;

/* Reads the first block into reader->next. Close the reader even after a failure. */
dn_status dn_line_reader_open(dn_line_reader *reader, const char *path, dn_error *err);
void dn_line_reader_close(dn_line_reader *reader);

/* Sets *line to the next line without its terminator, valid until the next call, or to NULL at the
 * end of the file. */
dn_status dn_line_reader_read_line(dn_line_reader *reader, char **line, dn_error *err);

/* Returns a UTF-8 copy that the caller frees. Invalid UTF-8 is decoded as Windows-1252. */
char *dn_copy_as_utf8(const char *text);

#endif
