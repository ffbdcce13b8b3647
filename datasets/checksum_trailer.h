/* checksum_trailer.h: a checksum of an entire file, after the end of its HDF5 content.
 *
 * HDF5 does not detect damage to values or strings, which the trailer does.
 * HDF5 readers ignore the trailer, and a program that edits the file removes it. */
#ifndef DN_DATASETS_CHECKSUM_TRAILER_H
#define DN_DATASETS_CHECKSUM_TRAILER_H

#include <stdbool.h>
#include <stddef.h>

enum { DN_CHECKSUM_TRAILER_SIZE = 16 };

typedef enum {
    DN_MODEL_TRAILER, /* FNV-1a, as released */
    DN_TRACE_TRAILER, /* XXH3, which is fast enough for gigabytes */
} dn_trailer_kind;

/* Writes the trailer of the first `size` bytes of `image` at image + size. */
void dn_append_checksum_trailer(dn_trailer_kind kind, unsigned char *image, size_t size);

typedef enum { DN_TRAILER_ABSENT, DN_TRAILER_VALID, DN_TRAILER_MISMATCH } dn_trailer_status;
/* These accept a trailer of either kind. */
bool dn_has_checksum_trailer(const char *path);
dn_trailer_status dn_verify_checksum_trailer(const char *path);

#endif
