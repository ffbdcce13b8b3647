/* bytes.h: a file's content in memory, and bounds-checked decoding of the numbers in it. */
#ifndef DN_DATASETS_BINARY_BYTES_H
#define DN_DATASETS_BINARY_BYTES_H

#include "dynode/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DN_GIBIBYTE (UINT64_C(1) << 30)

/* Owns `data`. A zeroed struct is empty. */
typedef struct {
    uint8_t *data;
    size_t size;
} dn_bytes;

dn_status dn_bytes_allocate(dn_bytes *bytes, size_t size, dn_error *err);
dn_status dn_bytes_read_file(dn_bytes *bytes, const char *path, dn_error *err);
void dn_bytes_clear(dn_bytes *bytes);
#define DN_SCOPED_BYTES(name) __attribute__((cleanup(dn_bytes_clear))) dn_bytes name = {0}

typedef struct {
    char kind; /* as in NumPy: 'i' signed, 'u' unsigned or 'f' floating point */
    size_t size;
    bool is_big_endian;
} dn_number_type;

/* Whether dn_decode_number supports `type`. */
bool dn_is_decodable(dn_number_type type);
double dn_decode_number(dn_number_type type, const uint8_t *bytes);
/* Requires size <= 8. */
uint64_t dn_decode_unsigned(const uint8_t *bytes, size_t size, bool is_big_endian);

/* Reading past the end gives NULL or zero and sets has_overrun, which the caller tests once. */
typedef struct {
    const uint8_t *next;
    size_t remaining;
    bool is_big_endian, has_overrun;
} dn_byte_cursor;

const uint8_t *dn_cursor_read_bytes(dn_byte_cursor *cursor, uint64_t size);
uint64_t dn_cursor_read_unsigned(dn_byte_cursor *cursor, size_t size);
double dn_cursor_read_number(dn_byte_cursor *cursor, char kind, size_t size);
/* Returns a cursor over the next `size` bytes, which is empty if fewer remain. */
dn_byte_cursor dn_cursor_read_range(dn_byte_cursor *cursor, uint64_t size);

#endif
