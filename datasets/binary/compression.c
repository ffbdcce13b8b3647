/* compression.c: gzip through zlib, and zip archives through libzip. */
#include "datasets/binary/compression.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static const uint64_t MAX_EXPANDED_BYTES = DN_MAX_EXPANDED_GIBIBYTES * DN_GIBIBYTE;

static dn_status reject_expanded_size(dn_error *err) {
    return dn_fail(err, DN_ERR_DATA, "the file expands to more than the limit of %d GiB",
                   DN_MAX_EXPANDED_GIBIBYTES);
}

/* gzip stores the size only modulo 4 GiB, so the size is extrapolated from the part read so far. */
static bool exceeds_limit(gzFile input, off_t compressed_size) {
    enum { MIN_SAMPLE_BYTES = 1 << 25 };
    const double size = (double)gztell(input), margin = 1.1;
    const double estimate = size * (double)compressed_size / (double)gzoffset(input);
    return size > (double)MAX_EXPANDED_BYTES ||
           (size >= MIN_SAMPLE_BYTES && estimate > margin * (double)MAX_EXPANDED_BYTES);
}

static dn_status copy_expanded(gzFile input, off_t compressed_size, FILE *output, dn_error *err) {
    char block[1 << 16];
    for (int count; (count = gzread(input, block, sizeof block)) > 0;) {
        if (exceeds_limit(input, compressed_size))
            return reject_expanded_size(err);
        fwrite(block, 1, (size_t)count, output);
    }
    int code = Z_OK;
    gzerror(input, &code);
    if (code != Z_OK)
        return dn_fail(err, DN_ERR_DATA, "the gzip file is %s after %lld expanded bytes",
                       code == Z_BUF_ERROR ? "truncated" : "damaged", (long long)gztell(input));
    return DN_OK;
}

dn_status dn_expand_gzip(const char *path, FILE *output, dn_error *err) {
    struct stat file_status;
    gzFile input = stat(path, &file_status) == 0 ? gzopen(path, "rbe") : NULL;
    if (!input)
        return dn_fail(err, DN_ERR_IO, "cannot read: %s", strerror(errno));
    const dn_status status = copy_expanded(input, file_status.st_size, output, err);
    gzclose(input);
    return status;
}

dn_status dn_zip_open(dn_zip_reader *zip, const char *path, dn_error *err) {
    *zip = (dn_zip_reader){.archive = zip_open(path, ZIP_RDONLY, NULL)};
    if (!zip->archive)
        return dn_fail(err, DN_ERR_DATA,
                       "the zip archive (as in .xlsx or .npz) is damaged or truncated");
    zip->member_count = (size_t)zip_get_num_entries(zip->archive, 0);
    double total_size = 0;
    for (size_t i = 0; i < zip->member_count; i++) {
        zip_stat_t member;
        total_size += zip_stat_index(zip->archive, i, 0, &member) == 0 ? (double)member.size : 0;
    }
    return total_size > (double)MAX_EXPANDED_BYTES ? reject_expanded_size(err) : DN_OK;
}

void dn_zip_close(dn_zip_reader *zip) {
    if (zip->archive)
        zip_discard(zip->archive);
    zip->archive = NULL;
}

const char *dn_zip_get_member_name(const dn_zip_reader *zip, size_t index) {
    const char *name = zip_get_name(zip->archive, index, 0);
    const bool is_file = name && *name && name[strlen(name) - 1] != '/';
    return is_file && strncmp(name, "__MACOSX/", 9) != 0 ? name : "";
}

bool dn_zip_has_member(const dn_zip_reader *zip, const char *name) {
    return zip_name_locate(zip->archive, name, ZIP_FL_NOCASE) >= 0;
}

dn_status dn_zip_read_member(dn_zip_reader *zip, const char *name, dn_bytes *content,
                             dn_error *err) {
    zip_stat_t member;
    if (zip_stat(zip->archive, name, 0, &member) != 0 &&
        zip_stat(zip->archive, name, ZIP_FL_NOCASE, &member) != 0)
        return dn_fail(err, DN_ERR_DATA, "the archive is damaged: it has no member %s", name);
    if ((zip->expanded_size += member.size) > MAX_EXPANDED_BYTES)
        return reject_expanded_size(err);
    DN_TRY(dn_bytes_allocate(content, member.size, err));
    zip_file_t *input = zip_fopen_index(zip->archive, member.index, 0);
    if (!input)
        return dn_fail(err, DN_ERR_DATA, "cannot expand the archive's member %s: %s", name,
                       zip_strerror(zip->archive));
    /* libzip verifies the checksum when a read reaches the end. */
    const bool is_intact = zip_fread(input, content->data, member.size) == (int64_t)member.size &&
                           zip_fread(input, &(char){0}, 1) == 0;
    zip_fclose(input);
    return is_intact ? DN_OK
                     : dn_fail(err, DN_ERR_DATA, "the archive's member %s is damaged", name);
}
