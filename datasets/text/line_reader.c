/* line_reader.c: decoding a text file and splitting it at LF, CR or CRLF. */
#include "datasets/text/line_reader.h"

#include "dynode/error.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/ustring.h>

enum {
    SIGNATURE_BYTES = 1024,
    BLOCK_BYTES = 1 << 18,
    BUFFER_BYTES = DN_MAX_LINE_BYTES + 2 * BLOCK_BYTES + 1
};

static dn_status read_block(dn_line_reader *reader, dn_error *err) {
    reader->raw_count +=
        fread(reader->raw + reader->raw_count, 1, BLOCK_BYTES - reader->raw_count, reader->stream);
    if (ferror(reader->stream))
        return dn_fail(err, DN_ERR_IO, "cannot read: %s", strerror(errno));
    reader->is_at_eof = feof(reader->stream);
    return DN_OK;
}

static dn_status decode_block(dn_line_reader *reader, dn_error *err) {
    char *raw = reader->raw;
    size_t capacity = 2 * BLOCK_BYTES;
    if (!reader->is_utf16) {
        reader->end = mempcpy(reader->end, raw, reader->raw_count);
        reader->raw_count = 0;
    } else if (iconv(reader->decoder, &raw, &reader->raw_count, &reader->end, &capacity) ==
                   SIZE_MAX &&
               (errno != EINVAL || reader->is_at_eof)) {
        return dn_fail(err, DN_ERR_DATA, "the UTF-16 text is damaged or truncated");
    }
    memmove(reader->raw, raw, reader->raw_count);
    *reader->end = '\0';
    return DN_OK;
}

/* Returns "UTF-16LE" or "UTF-16BE" if ICU detects either in `bytes`, and otherwise NULL. */
static const char *detect_utf16(const char *bytes, size_t count) {
    /* ICU gives any input 10, adds 10 per Latin-1 code unit, and gives a byte order mark 100. */
    enum { SAMPLE_BYTES = 32, MIN_CONFIDENCE = 30 };
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = ucsdet_open(&status);
    ucsdet_setText(detector, bytes, (int32_t)(count < SAMPLE_BYTES ? count : SAMPLE_BYTES),
                   &status);
    int32_t match_count = 0;
    const UCharsetMatch **matches = ucsdet_detectAll(detector, &match_count, &status);
    const char *encoding = NULL;
    for (int32_t i = 0; U_SUCCESS(status) && i < match_count && !encoding; i++) {
        const char *name = ucsdet_getName(matches[i], &status);
        if (strncmp(name, "UTF-16", 6) == 0 &&
            ucsdet_getConfidence(matches[i], &status) >= MIN_CONFIDENCE)
            encoding = strcmp(name, "UTF-16BE") == 0 ? "UTF-16BE" : "UTF-16LE";
    }
    ucsdet_close(detector);
    return encoding;
}

dn_status dn_line_reader_open(dn_line_reader *reader, const char *path, dn_error *err) {
    *reader = (dn_line_reader){.stream = fopen(path, "re")};
    if (!reader->stream)
        return dn_fail(err, DN_ERR_IO, "cannot read: %s", strerror(errno));
    reader->raw = calloc(1, BLOCK_BYTES);
    reader->next = reader->end = reader->buffer = malloc(BUFFER_BYTES);
    if (!reader->raw || !reader->buffer)
        return dn_fail_out_of_memory(err);
    DN_TRY(read_block(reader, err));
    const char *encoding = detect_utf16(reader->raw, reader->raw_count);
    if (encoding && (intptr_t)(reader->decoder = iconv_open("UTF-8", encoding)) == -1)
        return dn_fail(err, DN_ERR_IO, "cannot decode %s: %s", encoding, strerror(errno));
    reader->is_utf16 = encoding != NULL;
    if (!encoding &&
        memchr(reader->raw, 0,
               reader->raw_count < SIGNATURE_BYTES ? reader->raw_count : SIGNATURE_BYTES))
        return dn_fail(err, DN_ERR_DATA,
                       "the file has zero bytes at its start, and is not in a supported binary "
                       "format, or was piped; export the data as CSV");

    return decode_block(reader, err);
}

void dn_line_reader_close(dn_line_reader *reader) {
    if (reader->stream)
        fclose(reader->stream);
    if (reader->is_utf16)
        iconv_close(reader->decoder);
    free(reader->raw);
    free(reader->buffer);
}

static dn_status refill_buffer(dn_line_reader *reader, dn_error *err) {
    size_t unread_count = (size_t)(reader->end - reader->next);
    if (unread_count > DN_MAX_LINE_BYTES)
        return dn_fail(err, DN_ERR_DATA, "line %zu exceeds the limit of 1 MB",
                       reader->line_number + 1);
    reader->next = memmove(reader->buffer, reader->next, unread_count);
    reader->end = reader->next + unread_count;
    DN_TRY(read_block(reader, err));
    return decode_block(reader, err);
}

dn_status dn_line_reader_read_line(dn_line_reader *reader, char **line, dn_error *err) {
    char *line_end = reader->next + strcspn(reader->next, "\r\n");
    while (!reader->is_at_eof && reader->end - line_end < 3) { /* a terminator has up to 3 bytes */
        DN_TRY(refill_buffer(reader, err));
        line_end = reader->next + strcspn(reader->next, "\r\n");
    }
    *line = NULL;
    if (reader->next == reader->end)
        return DN_OK;
    if (!*line_end && line_end < reader->end)
        return dn_fail(err, DN_ERR_DATA,
                       "line %zu has a zero byte: the file is damaged or is not text",
                       reader->line_number + 1);
    *line = reader->next;
    while (strncmp(*line, "\ufeff", 3) == 0)
        *line += 3;
    reader->line_number++;
    reader->is_unterminated = !*line_end;
    size_t terminator_length = strncmp(line_end, "\r\r\n", 3) == 0 ? 3
                               : strncmp(line_end, "\r\n", 2) == 0 ? 2
                                                                   : 1;
    reader->next = reader->is_unterminated ? line_end : line_end + terminator_length;
    *line_end = '\0';
    return DN_OK;
}

char *dn_copy_as_utf8(const char *text) {
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(NULL, 0, NULL, text, -1, &status); /* only validates */
    if (status != U_INVALID_CHAR_FOUND)
        return strdup(text);
    const size_t capacity = 3 * strlen(text) + 1;
    char *copy = calloc(1, capacity);
    status = U_ZERO_ERROR;
    if (copy)
        ucnv_convert("UTF-8", "windows-1252", copy, (int32_t)capacity, text, -1, &status);
    return copy;
}
