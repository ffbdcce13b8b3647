/* checksum_trailer.c: the trailer is 8 magic bytes and a little-endian 64-bit checksum. */
#include "datasets/checksum_trailer.h"

#include "base/checksum.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { MAGIC_SIZE = 8, BLOCK_SIZE = 1 << 16 };
static const unsigned char MAGICS[][MAGIC_SIZE] = {
    [DN_MODEL_TRAILER] = {'d', 'y', 'n', 'o', 'd', 'e', 0, 1},
    [DN_TRACE_TRAILER] = {'d', 'n', 't', 'r', 'a', 'c', 'e', 2}};

/* Each block's checksum is the seed of the next, so BLOCK_SIZE is part of the file format. */
static uint64_t add_block(dn_trailer_kind kind, uint64_t checksum, const void *block, size_t size) {
    return kind == DN_MODEL_TRAILER ? dn_update_checksum(checksum, block, size)
                                    : XXH3_64bits_withSeed(block, size, checksum);
}

static size_t get_block_size(size_t remaining) {
    return remaining < BLOCK_SIZE ? remaining : BLOCK_SIZE;
}

static void encode_trailer(dn_trailer_kind kind, unsigned char *trailer, uint64_t checksum) {
    memcpy(trailer, MAGICS[kind], MAGIC_SIZE);
    for (size_t i = MAGIC_SIZE; i < DN_CHECKSUM_TRAILER_SIZE; i++, checksum >>= 8)
        trailer[i] = (unsigned char)checksum;
}

void dn_append_checksum_trailer(dn_trailer_kind kind, unsigned char *image, size_t size) {
    uint64_t checksum = DN_CHECKSUM_INITIAL;
    for (size_t offset = 0; offset < size; offset += BLOCK_SIZE)
        checksum = add_block(kind, checksum, image + offset, get_block_size(size - offset));
    encode_trailer(kind, image + size, checksum);
}

/* Tolerates two corrupt bytes, so that damage to the magic is still detected. */
static bool has_magic(dn_trailer_kind kind, const unsigned char *trailer) {
    size_t match_count = 0;
    for (size_t i = 0; i < MAGIC_SIZE; i++)
        match_count += trailer[i] == MAGICS[kind][i];
    return match_count + 2 >= MAGIC_SIZE;
}

typedef struct {
    dn_trailer_kind kind;
    size_t content_size;
    unsigned char bytes[DN_CHECKSUM_TRAILER_SIZE];
} stored_trailer;

/* Returns the file, positioned at its start, or NULL if it has no trailer. */
static FILE *open_at_content(const char *path, stored_trailer *trailer) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size < DN_CHECKSUM_TRAILER_SIZE)
        return NULL;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return NULL;
    *trailer = (stored_trailer){.content_size = (size_t)status.st_size - DN_CHECKSUM_TRAILER_SIZE};
    const bool is_read = pread(fileno(stream), trailer->bytes, sizeof trailer->bytes,
                               (off_t)trailer->content_size) > 0;
    trailer->kind =
        has_magic(DN_MODEL_TRAILER, trailer->bytes) ? DN_MODEL_TRAILER : DN_TRACE_TRAILER;
    if (is_read && has_magic(trailer->kind, trailer->bytes))
        return stream;
    fclose(stream);
    return NULL;
}

bool dn_has_checksum_trailer(const char *path) {
    FILE *stream = open_at_content(path, &(stored_trailer){0});
    if (!stream)
        return false;
    fclose(stream);
    return true;
}

static dn_trailer_status verify_stream(FILE *stream, const stored_trailer *stored) {
    const dn_trailer_kind kind = stored->kind;
    const size_t size = stored->content_size;
    unsigned char block[BLOCK_SIZE];
    uint64_t checksum = DN_CHECKSUM_INITIAL;
    for (size_t offset = 0; offset < size; offset += BLOCK_SIZE) {
        if (fread(block, get_block_size(size - offset), 1, stream) != 1)
            return DN_TRAILER_MISMATCH;
        checksum = add_block(kind, checksum, block, get_block_size(size - offset));
    }
    encode_trailer(kind, block, checksum);
    return memcmp(block, stored->bytes, DN_CHECKSUM_TRAILER_SIZE) == 0 ? DN_TRAILER_VALID
                                                                       : DN_TRAILER_MISMATCH;
}

dn_trailer_status dn_verify_checksum_trailer(const char *path) {
    stored_trailer trailer;
    FILE *stream = open_at_content(path, &trailer);
    if (!stream)
        return DN_TRAILER_ABSENT;
    const dn_trailer_status status = verify_stream(stream, &trailer);
    fclose(stream);
    return status;
}
