/* xls_reader.c: the cell records of an .xls workbook, in the formats BIFF2 to BIFF8. */
#include "datasets/formats.h"
#include "datasets/text/line_reader.h"
#include "datasets/workbooks/workbook.h"

#include <stdlib.h>
#include <string.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

/* Record types. Older versions of a record differ in the high byte. */
enum {
    INTEGER_2 = 0x0002,
    NUMBER_2 = 0x0003,
    LABEL_2 = 0x0004,
    BOOLERR_2 = 0x0005,
    FORMULA = 0x0006,
    STRING_2 = 0x0007,
    BOF_2 = 0x0009,
    END_OF_SUBSTREAM = 0x000A,
    FORMAT_2 = 0x001E,
    FILEPASS = 0x002F,
    CONTINUE = 0x003C,
    BOUNDSHEET = 0x0085,
    MULRK = 0x00BD,
    RSTRING = 0x00D6,
    XF = 0x00E0,
    SST = 0x00FC,
    LABELSST = 0x00FD,
    NUMBER = 0x0203,
    LABEL = 0x0204,
    BOOLERR = 0x0205,
    FORMULA_3 = 0x0206,
    STRING = 0x0207,
    BOF_3 = 0x0209,
    XF_3 = 0x0243,
    RK = 0x027E,
    FORMULA_4 = 0x0406,
    BOF_4 = 0x0409,
    FORMAT = 0x041E,
    XF_4 = 0x0443,
    BOF = 0x0809,
};

typedef struct {
    size_t stream_offset, name_offset;
} sheet_entry;

typedef struct {
    dn_workbook *workbook;
    dn_bytes content;
    dn_byte_cursor stream, record;
    size_t parsed_size; /* of all records so far */
    int version;
    size_t format_count;
    sheet_entry *sheets;
    size_t sheet_count;
    dn_cell_header formula; /* is_formula is set until its STRING record arrives */
} biff_reader;

static uint64_t read_field(biff_reader *reader, size_t size) {
    return dn_cursor_read_unsigned(&reader->record, size);
}

static unsigned read_record(biff_reader *reader) {
    const unsigned type = (unsigned)dn_cursor_read_unsigned(&reader->stream, 2);
    reader->record =
        dn_cursor_read_range(&reader->stream, dn_cursor_read_unsigned(&reader->stream, 2));
    reader->parsed_size += 4 + reader->record.remaining;
    return type;
}

/* Moves to a CONTINUE record if the current record is exhausted, and returns whether it did. */
static bool continue_record(biff_reader *reader) {
    dn_byte_cursor lookahead = reader->stream;
    return reader->record.remaining == 0 && !reader->record.has_overrun &&
           dn_cursor_read_unsigned(&lookahead, 2) == CONTINUE && read_record(reader);
}

static void append_utf16(biff_reader *reader, size_t unit_count, uint64_t flags) {
    for (UChar32 previous = 0; unit_count > 0 && !reader->record.has_overrun; unit_count--) {
        if (continue_record(reader)) /* each continuation declares its character size again */
            flags = read_field(reader, 1);
        const UChar32 unit = (UChar32)read_field(reader, flags & 1 ? 2 : 1);
        const UChar32 character = U16_IS_LEAD(previous) && U16_IS_TRAIL(unit)
                                      ? U16_GET_SUPPLEMENTARY(previous, unit)
                                      : unit;
        uint8_t encoded[U8_MAX_LENGTH];
        size_t size = 0;
        if (!U_IS_SURROGATE(character))
            U8_APPEND_UNSAFE(encoded, size, character);
        dn_workbook_append_text(reader->workbook, (const char *)encoded, size);
        previous = unit;
    }
}

static void append_unicode_string(biff_reader *reader, size_t length) {
    enum { HAS_PHONETICS = 4, HAS_FORMATTING = 8 };
    const uint64_t flags = length > 0 || reader->record.remaining > 0 ? read_field(reader, 1) : 0;
    uint64_t trailer_size = flags & HAS_FORMATTING ? 4 * read_field(reader, 2) : 0;
    trailer_size += flags & HAS_PHONETICS ? read_field(reader, 4) : 0;
    append_utf16(reader, length, flags);
    for (; trailer_size > 0 && !reader->record.has_overrun; trailer_size--) {
        continue_record(reader);
        read_field(reader, 1);
    }
}

static void append_byte_string(biff_reader *reader, size_t length) {
    const uint8_t *bytes = dn_cursor_read_bytes(&reader->record, length);
    char *raw = strndup(bytes ? (const char *)bytes : "", length);
    char *text = raw ? dn_copy_as_utf8(raw) : NULL;
    if (text)
        dn_workbook_append_text(reader->workbook, text, strlen(text));
    else
        reader->workbook->status = dn_fail_out_of_memory(reader->workbook->err);
    free(raw);
    free(text);
}

/* Reads a length of `length_size` bytes and the string after it, and returns the string's offset.
 */
static size_t read_string(biff_reader *reader, size_t length_size) {
    const size_t length = read_field(reader, length_size);
    (reader->version == 8 ? append_unicode_string : append_byte_string)(reader, length);
    return dn_workbook_finish_string(reader->workbook);
}

static void read_shared_strings(biff_reader *reader) {
    read_field(reader, 4); /* the number of references */
    /* Some writers declare more strings than they store. */
    for (uint64_t count = read_field(reader, 4);
         count > 0 && (reader->record.remaining > 0 || continue_record(reader)); count--)
        dn_workbook_add_shared_string(reader->workbook, read_string(reader, 2));
}

static void read_number_format(biff_reader *reader, unsigned type) {
    const uint64_t stored_id = type == FORMAT ? read_field(reader, 2) : 0;
    const uint64_t id = reader->version >= 5 ? stored_id : reader->format_count++;
    const size_t code = read_string(reader, reader->version == 8 ? 2 : 1);
    dn_workbook_set_number_format(reader->workbook, id,
                                  dn_workbook_get_string(reader->workbook, code));
    if (reader->version == 2) /* its cells refer to formats directly */
        dn_workbook_add_style(reader->workbook, id);
}

static void read_sheet_entry(biff_reader *reader) {
    const size_t stream_offset = read_field(reader, 4);
    const bool is_worksheet = read_field(reader, 2) >> 8 == 0;
    const size_t name_offset = read_string(reader, 1);
    if (is_worksheet && dn_workbook_grow_array(reader->workbook, &reader->sheets,
                                               reader->sheet_count, sizeof(sheet_entry)))
        reader->sheets[reader->sheet_count++] = (sheet_entry){stream_offset, name_offset};
}

static dn_cell_header read_cell_header(biff_reader *reader, bool is_biff2) {
    dn_cell_header header = {.row = read_field(reader, 2)};
    header.column = read_field(reader, 2);
    header.style = is_biff2 ? read_field(reader, 3) >> 8 & 0x3F : read_field(reader, 2);
    return header;
}

/* An RK number is a 30-bit integer or the high 30 bits of a double, optionally in hundredths. */
static double read_rk_number(biff_reader *reader) {
    const uint64_t field = read_field(reader, 4), bits = field >> 2 << 34;
    double number = (int32_t)(field & ~UINT64_C(3)) / 4.0;
    if (!(field & 2))
        memcpy(&number, &bits, sizeof number);
    return field & 1 ? number / 100 : number;
}

/* RK has one number. MULRK has a style before each further number, and ends with a column. */
static void read_rk_cells(biff_reader *reader) {
    for (dn_cell_header header = read_cell_header(reader, false);; header.column++) {
        dn_workbook_add_number_cell(reader->workbook, header, read_rk_number(reader));
        if (reader->record.remaining < 6)
            return;
        header.style = read_field(reader, 2);
    }
}

static void add_boolean_or_error(biff_reader *reader, dn_cell_header header, bool is_error,
                                 bool value) {
    if (is_error)
        dn_workbook_add_cell(reader->workbook, header, DN_SHEET_ERROR, 0);
    else
        dn_workbook_add_boolean_cell(reader->workbook, header, value);
}

/* The stored result is a double, unless its high 16 bits are set: then its low byte is a type. */
static void read_formula(biff_reader *reader) {
    enum { STRING_RESULT, BOOLEAN_RESULT, ERROR_RESULT };
    dn_cell_header header = read_cell_header(reader, reader->version == 2);
    header.is_formula = true;
    const uint64_t bits = read_field(reader, 8), type = bits & 0xFF;
    double number;
    memcpy(&number, &bits, sizeof number);
    if (bits >> 48 != 0xFFFF)
        dn_workbook_add_number_cell(reader->workbook, header, number);
    else if (type == STRING_RESULT)
        reader->formula = header;
    else if (type == BOOLEAN_RESULT || type == ERROR_RESULT)
        add_boolean_or_error(reader, header, type == ERROR_RESULT, bits >> 16 & 1);
}

/* The records that consist of a cell header and one value. */
static void read_value_cell(biff_reader *reader, unsigned type) {
    dn_workbook *workbook = reader->workbook;
    const dn_cell_header header = read_cell_header(reader, type <= BOOLERR_2);
    if (type == INTEGER_2) {
        dn_workbook_add_number_cell(workbook, header, (double)read_field(reader, 2));
    } else if (type == NUMBER || type == NUMBER_2) {
        dn_workbook_add_number_cell(workbook, header,
                                    dn_cursor_read_number(&reader->record, 'f', 8));
    } else if (type == LABELSST) {
        dn_workbook_add_shared_string_cell(workbook, header, read_field(reader, 4));
    } else if (type == BOOLERR || type == BOOLERR_2) {
        const uint64_t field = read_field(reader, 2);
        add_boolean_or_error(reader, header, field >> 8, field & 1);
    } else {
        dn_workbook_add_cell(workbook, header, DN_SHEET_STRING,
                             read_string(reader, type == LABEL_2 ? 1 : 2));
    }
}

static void parse_record(biff_reader *reader, unsigned type) {
    switch (type) {
    case INTEGER_2:
    case NUMBER_2:
    case NUMBER:
    case LABEL_2:
    case LABEL:
    case RSTRING:
    case LABELSST:
    case BOOLERR_2:
    case BOOLERR:
        read_value_cell(reader, type);
        break;
    case RK:
    case MULRK:
        read_rk_cells(reader);
        break;
    case FORMULA:
    case FORMULA_3:
    case FORMULA_4:
        read_formula(reader);
        break;
    case STRING_2:
    case STRING:
        if (reader->formula.is_formula)
            dn_workbook_add_cell(reader->workbook, reader->formula, DN_SHEET_STRING,
                                 read_string(reader, type == STRING ? 2 : 1));
        reader->formula.is_formula = false;
        break;
    case SST:
        read_shared_strings(reader);
        break;
    case FORMAT_2:
    case FORMAT:
        read_number_format(reader, type);
        break;
    case XF_3:
    case XF_4:
    case XF: /* a font, then a number format */
        dn_workbook_add_style(reader->workbook, type == XF ? read_field(reader, 4) >> 16
                                                           : read_field(reader, 2) >> 8);
        break;
    case BOUNDSHEET:
        read_sheet_entry(reader);
        break;
    case FILEPASS:
        dn_workbook_fail(reader->workbook, "the workbook is encrypted; save it without a password");
        break;
    default:
        break;
    }
}

static bool is_substream_start(unsigned type) {
    return type == BOF || type == BOF_4 || type == BOF_3 || type == BOF_2;
}

/* Parses the globals or a sheet. A nested substream is a chart, whose cells are skipped. */
static void parse_substream(biff_reader *reader, size_t offset) {
    reader->stream = (dn_byte_cursor){reader->content.data, reader->content.size};
    dn_cursor_read_bytes(&reader->stream, offset);
    size_t depth = 0;
    do {
        offset = reader->content.size - reader->stream.remaining;
        const unsigned type = read_record(reader);
        const bool is_outside = depth == 0 && !is_substream_start(type);
        if (is_substream_start(type) && !reader->version)
            reader->version = type != BOF                      ? 2 + (int)(type >> 9)
                              : read_field(reader, 2) == 0x600 ? 8
                                                               : 5;
        depth += is_substream_start(type);
        depth -= depth > 0 && type == END_OF_SUBSTREAM;
        if (depth == 1)
            parse_record(reader, type);
        if (reader->stream.has_overrun)
            dn_workbook_fail(reader->workbook,
                             "the workbook is truncated at byte %zu of its records", offset);
        /* Only overlapping sheets can exceed the stream's size. */
        if (is_outside || reader->record.has_overrun || reader->parsed_size > reader->content.size)
            dn_workbook_fail(reader->workbook,
                             "the workbook is damaged at byte %zu of its records (type 0x%04X)",
                             offset, type);
    } while (depth > 0 && reader->workbook->status == DN_OK);
}

static dn_status parse_workbook(dn_workbook *workbook, dn_error *err) {
    const char *path = workbook->file->content_path;
    DN_SCOPED_BYTES(content);
    DN_TRY(dn_bytes_read_file(&content, path, err));
    if (content.size > 0 && *content.data != BOF_2) {
        dn_bytes_clear(&content);
        DN_TRY(dn_read_workbook_stream(path, &content, err));
    }
    biff_reader reader = {.workbook = workbook, .content = content};
    parse_substream(&reader, 0);
    dn_workbook_finish_sheet(workbook, "1"); /* a file of one sheet may have no globals */
    for (size_t i = 0; i < reader.sheet_count && workbook->status == DN_OK; i++) {
        parse_substream(&reader, reader.sheets[i].stream_offset);
        dn_workbook_finish_sheet(workbook,
                                 dn_workbook_get_string(workbook, reader.sheets[i].name_offset));
    }
    free(reader.sheets);
    return DN_OK;
}

dn_status dn_read_xls(dn_trace_file *file, dn_traces *set, dn_error *err) {
    return dn_read_workbook(file, parse_workbook, set, err);
}
