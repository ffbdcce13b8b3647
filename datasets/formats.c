/* formats.c: the signatures and size limits of file formats, and the choice of a reader. */
#include "datasets/formats.h"

#include "base/temporary_directory.h"
#include "datasets/binary/compression.h"
#include "datasets/checksum_trailer.h"
#include "datasets/hdf5_io.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *name;
    const char *signature;
    size_t signature_size, offset;
    dn_format_reader *read; /* NULL if the format is only recognised */
    unsigned max_gibibytes; /* 0 if the reader limits the arrays instead */
    const char *advice;     /* for a format without a reader; NULL for the default */
} file_format;

static dn_format_reader read_gzip, read_zip;

#define SIGNATURE(text) .signature = (text), .signature_size = sizeof(text) - 1
static const char EXTRACT[] = "extract it first; gzip and zip are read directly";

static const file_format text_format = {"text", .read = dn_read_text, .max_gibibytes = 32};
static const file_format hdf5_format = {"HDF5", .read = dn_read_hdf5};

static const file_format matlab4_format = {"MATLAB version 4", .advice = "save it with `save -v7`"};

/* These match only a file with control characters, since a heading may start with "PAR1" too. */
static const file_format binary_formats[] = {
    {"MATLAB", SIGNATURE("MATLAB 5.0 MAT"), .read = dn_read_matlab, 4},
    {".xls", SIGNATURE("\xd0\xcf\x11\xe0"), .read = dn_read_xls, 1},
    {".xls", SIGNATURE("\x09\x00\x04\x00"), .read = dn_read_xls, 1}, /* BIFF2 */
    {".xls", SIGNATURE("\x09\x02\x06\x00"), .read = dn_read_xls, 1}, /* BIFF3 */
    {".xls", SIGNATURE("\x09\x04\x06\x00"), .read = dn_read_xls, 1}, /* BIFF4 */
    {".xls", SIGNATURE("\x09\x08"), .read = dn_read_xls, 1}, /* later BIFF without a container */
    {"NumPy", SIGNATURE("\x93NUMPY"), .read = dn_read_npy, 4},
    {"TDMS", SIGNATURE("TDSm"), .read = dn_read_tdms, 4},
    {"gzip", SIGNATURE("\x1f\x8b"), .read = read_gzip, DN_MAX_EXPANDED_GIBIBYTES},
    {"zip", SIGNATURE("PK\3\4"), .read = read_zip, DN_MAX_EXPANDED_GIBIBYTES},
    {"zip", SIGNATURE("PK\5\6"), .read = read_zip, DN_MAX_EXPANDED_GIBIBYTES},
    {"a TDMS index", SIGNATURE("TDSh"), .advice = "read the .tdms file beside it"},
    {"classic netCDF", SIGNATURE("CDF"), .advice = "convert it with `nccopy -k nc4`"},
    {"HDF4", SIGNATURE("\x0e\x03\x13\x01"), .advice = "convert it with h4toh5"},
    {"Parquet", SIGNATURE("PAR1")},
    {"Arrow or Feather", SIGNATURE("ARROW1")},
    {"Feather", SIGNATURE("FEA1")},
    {"an SQLite database", SIGNATURE("SQLite format 3")},
    {"a Python pickle", SIGNATURE("\x80\2")},
    {"a Python pickle", SIGNATURE("\x80\3")},
    {"a Python pickle", SIGNATURE("\x80\4")},
    {"a Python pickle", SIGNATURE("\x80\5")},
    {"R data", SIGNATURE("RDX")},
    {"R data", SIGNATURE("X\n\0\0\0")},
    {"Octave's binary format", SIGNATURE("Octave-1-"), .advice = "save it with `save -v7`"},
    {"an Origin project", SIGNATURE("CPY")},
    {"an Axon ABF recording", SIGNATURE("ABF")},
    {"a BioLogic .mpr recording", SIGNATURE("BIO-LOGIC MODULAR"), .advice = "export it as .mpt"},
    {"a LabVIEW VI", SIGNATURE("RSRC")},
    {"a LeCroy waveform", SIGNATURE("WAVEDESC")},
    {"a LeCroy waveform", SIGNATURE("WAVEDESC"), .offset = 11},
    {"a Tektronix waveform", SIGNATURE(":WFM")},
    {"a Tektronix waveform", SIGNATURE(":WFM#"), .offset = 2},
    {"a Keysight binary waveform", SIGNATURE("AG10")},
    {"a binary SPICE raw file", SIGNATURE("Title:")},
    {"WAV or other RIFF media", SIGNATURE("RIFF")},
    {"a PNG image", SIGNATURE("\x89PNG")},
    {"a JPEG image", SIGNATURE("\xff\xd8\xff")},
    {"a GIF image", SIGNATURE("GIF8")},
    {"a TIFF image", SIGNATURE("II*\0")},
    {"a TIFF image", SIGNATURE("MM\0*")},
    {"UTF-32 text", SIGNATURE("\xff\xfe\0\0"), .advice = "save it as UTF-8"},
    {"bzip2", SIGNATURE("BZh"), .advice = EXTRACT},
    {"xz", SIGNATURE("\xfd\x37zXZ"), .advice = EXTRACT},
    {"Zstandard", SIGNATURE("\x28\xb5\x2f\xfd"), .advice = EXTRACT},
    {"a 7-Zip archive", SIGNATURE("7z\xbc\xaf"), .advice = EXTRACT},
    {"a RAR archive", SIGNATURE("Rar!"), .advice = EXTRACT},
    {"a tar archive", SIGNATURE("ustar"), .offset = 257, .advice = "extract it first"},
};

/* Documents in text, by their first characters without white space, and their last character. */
static const struct {
    const char *name, *prefix;
    unsigned char last_character;
} document_formats[] = {
    {"PDF", "%PDF-", 'F'},
    {"RTF", "{\\rtf", '}'},
    {"XML", "<?xml", '>'},
    {"HTML", "<html", '>'},
    {"HTML", "<!DOCTYPEhtml", '>'},
    {"HTML", "<table", '>'},
    {"JSON", "{\"", '}'},
    {"JSON", "[{", ']'},
    {"JSON", "[[", ']'},
};

/* Zip archives, by a member that identifies them. */
static const file_format zip_formats[] = {
    {".xlsx", "xl/workbook.xml", .read = dn_read_xlsx},
    {"an Excel binary workbook (.xlsb)", "xl/workbook.bin", .advice = "save it as .xlsx"},
    {"an OpenDocument file such as .ods", "content.xml", .advice = "save it as .xlsx or CSV"},
    {"a Word document", "word/document.xml"},
    {"a PowerPoint presentation", "ppt/presentation.xml"},
    {"an Apple Numbers document", "Index/Document.iwa"},
};

static dn_status call_reader(const file_format *format, dn_trace_file *file, dn_traces *set,
                             dn_error *err) {
    if (format->read)
        return format->read(file, set, err);
    return dn_fail(err, DN_ERR_DATA, "the file is %s, which is not a supported format; %s",
                   format->name, format->advice ? format->advice : "export the data as CSV");
}

/* Expands `member` of `zip`, or the gzip file itself if `zip` is NULL. */
static dn_status write_expanded(const char *path, dn_zip_reader *zip, const char *member,
                                FILE *output, dn_error *err) {
    if (!zip)
        return dn_expand_gzip(path, output, err);
    DN_SCOPED_BYTES(content);
    DN_TRY(dn_zip_read_member(zip, member, &content, err));
    fwrite(content.data, 1, content.size, output);
    return DN_OK;
}

/* The libraries of most formats need a seekable file, so the content goes to a temporary one. */
static dn_status read_expanded(dn_trace_file *file, dn_zip_reader *zip, const char *member,
                               dn_traces *set, dn_error *err) {
    if (file->content_path != file->path)
        return dn_fail(err, DN_ERR_DATA, "the file is compressed twice; extract it first");
    DN_SCOPED_TEMPORARY_DIRECTORY(directory);
    DN_TRY(dn_temporary_directory_create(&directory, err));
    const char *expanded_path = dn_temporary_directory_get_path(&directory, "expanded");
    FILE *output = fopen(expanded_path, "we");
    dn_status status = output ? write_expanded(file->path, zip, member, output, err) : DN_OK;
    const bool has_write_error = !output || ferror(output);
    if ((output && fclose(output) != 0) || has_write_error)
        return dn_fail(err, DN_ERR_IO, "cannot expand the file in %s: %s", directory.path,
                       strerror(errno));
    file->content_path = expanded_path;
    if (status == DN_OK)
        status = dn_read_detected_format(file, set, err);
    file->content_path = file->path;
    return status;
}

static dn_status read_gzip(dn_trace_file *file, dn_traces *set, dn_error *err) {
    return read_expanded(file, NULL, NULL, set, err);
}

static dn_status read_zip(dn_trace_file *file, dn_traces *set, dn_error *err) {
    DN_SCOPED_ZIP(zip);
    DN_TRY(dn_zip_open(&zip, file->content_path, err));
    for (size_t i = 0; i < DN_ARRAY_LENGTH(zip_formats); i++)
        if (dn_zip_has_member(&zip, zip_formats[i].signature))
            return call_reader(&zip_formats[i], file, set, err);
    size_t file_count = 0, array_count = 0;
    const char *member = NULL;
    for (size_t i = 0; i < zip.member_count; i++) {
        const char *name = dn_zip_get_member_name(&zip, i), *extension = strrchr(name, '.');
        member = *name ? name : member;
        file_count += *name != '\0';
        array_count += extension && strcmp(extension, ".npy") == 0;
    }
    if (file_count > 0 && array_count == file_count)
        return dn_read_npz(file, set, err);
    if (file_count != 1)
        return dn_fail(err, DN_ERR_DATA,
                       "the file is a zip archive of %zu files, and only an archive of one file is "
                       "read; extract it first",
                       file_count);
    return read_expanded(file, &zip, member, set, err);
}

/* The start and the end of a file. */
typedef struct {
    off_t file_size;
    size_t head_size, tail_size;
    unsigned char head[1024], tail[32];
} file_sample;

static dn_status read_sample(const char *path, file_sample *sample, dn_error *err) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return dn_fail(err, DN_ERR_IO, "cannot read: %s", strerror(errno));
    sample->file_size = lseek(descriptor, 0, SEEK_END);
    const off_t tail_offset = sample->file_size - (off_t)sizeof sample->tail;
    const ssize_t head_size = pread(descriptor, sample->head, sizeof sample->head, 0);
    const ssize_t tail_size =
        pread(descriptor, sample->tail, sizeof sample->tail, tail_offset > 0 ? tail_offset : 0);
    close(descriptor);
    sample->head_size = head_size > 0 ? (size_t)head_size : 0;
    sample->tail_size = tail_size > 0 ? (size_t)tail_size : 0;
    return DN_OK;
}

/* There is no signature: a type code, two lengths, a flag for complex data, and a name's size. */
static bool is_matlab4_header(const file_sample *sample) {
    dn_byte_cursor header = {sample->head, sample->head_size};
    const uint64_t type = dn_cursor_read_unsigned(&header, 4);
    dn_cursor_read_bytes(&header, 8);
    const uint64_t is_complex = dn_cursor_read_unsigned(&header, 4),
                   size = dn_cursor_read_unsigned(&header, 4);
    const uint8_t *name = dn_cursor_read_bytes(&header, size);
    return name && type < 60 && is_complex < 2 && size > 1 && isalpha(*name) && !name[size - 1];
}

static const file_format *find_binary_format(const file_sample *sample) {
    bool is_binary = false;
    for (size_t i = 0; i < sample->head_size; i++)
        is_binary |= sample->head[i] < '\t';
    for (size_t i = 0; is_binary && i < DN_ARRAY_LENGTH(binary_formats); i++) {
        const file_format *format = &binary_formats[i];
        if (format->offset + format->signature_size <= sample->head_size &&
            memcmp(sample->head + format->offset, format->signature, format->signature_size) == 0)
            return format;
    }
    return is_matlab4_header(sample) ? &matlab4_format : NULL;
}

static const char *find_document_format(const file_sample *sample) {
    char prefix[16] = "";
    size_t length = 0, tail_size = sample->tail_size;
    for (size_t i = 0; i < sample->head_size && length + 1 < sizeof prefix; i++)
        if (isgraph(sample->head[i])) /* also skips a byte order mark, and UTF-16's zeros */
            prefix[length++] = (char)sample->head[i];
    while (tail_size > 0 && !isgraph(sample->tail[tail_size - 1]))
        tail_size--;
    for (size_t i = 0; tail_size > 0 && i < DN_ARRAY_LENGTH(document_formats); i++) {
        const char *expected = document_formats[i].prefix;
        if (strncasecmp(prefix, expected, strlen(expected)) == 0 &&
            sample->tail[tail_size - 1] == document_formats[i].last_character)
            return document_formats[i].name;
    }
    return NULL;
}

/* The trailer identifies a written file whose signature is damaged. */
static bool has_hdf5_marks(const char *path) {
    return dn_is_hdf5_file(path) || dn_has_checksum_trailer(path);
}

dn_status dn_read_detected_format(dn_trace_file *file, dn_traces *set, dn_error *err) {
    file_sample sample;
    DN_TRY(read_sample(file->content_path, &sample, err));
    const file_format document = {.name = find_document_format(&sample)};
    const file_format *format = find_binary_format(&sample);
    if (!format) /* after the others: an archive may hold HDF5 where a user block could end */
        format = has_hdf5_marks(file->content_path) ? &hdf5_format
                 : document.name                    ? &document
                                                    : &text_format;
    const double gibibytes = (double)sample.file_size / DN_GIBIBYTE;
    if (format->max_gibibytes > 0 && gibibytes > format->max_gibibytes)
        return dn_fail(err, DN_ERR_DATA, "the file has %.3f GiB; the limit for %s files is %u GiB",
                       gibibytes, format->name, format->max_gibibytes);
    return call_reader(format, file, set, err);
}
