/* compression.h: expanding gzip files and the members of zip archives, within one size limit. */
#ifndef DN_DATASETS_BINARY_COMPRESSION_H
#define DN_DATASETS_BINARY_COMPRESSION_H

#include "datasets/binary/bytes.h"

#include <stdio.h>
#include <zip.h>

enum { DN_MAX_EXPANDED_GIBIBYTES = 2 };

dn_status dn_expand_gzip(const char *path, FILE *output, dn_error *err);

/* A zeroed struct is closed. */
typedef struct {
    zip_t *archive;
    size_t member_count;
    uint64_t expanded_size; /* of the members read so far */
} dn_zip_reader;

/* Fails if the members together exceed the limit. */
dn_status dn_zip_open(dn_zip_reader *zip, const char *path, dn_error *err);
void dn_zip_close(dn_zip_reader *zip);
#define DN_SCOPED_ZIP(name) __attribute__((cleanup(dn_zip_close))) dn_zip_reader name = {0}

/* Returns "" for a directory and for the metadata that macOS adds to an archive. */
const char *dn_zip_get_member_name(const dn_zip_reader *zip, size_t index);
bool dn_zip_has_member(const dn_zip_reader *zip, const char *name);
/* Verifies the member's checksum. Clear `content` even after a failure. */
dn_status dn_zip_read_member(dn_zip_reader *zip, const char *name, dn_bytes *content,
                             dn_error *err);

#endif
