/* bytes.c: loading a file, and decoding integers and floats of either byte order. */
#include "datasets/binary/bytes.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

dn_status dn_bytes_allocate(dn_bytes *bytes, size_t size, dn_error *err) {
    *bytes = (dn_bytes){malloc(size ? size : 1), size};
    return bytes->data ? DN_OK : dn_fail(err, DN_ERR_MEMORY, "cannot allocate %zu bytes", size);
}

static dn_status read_stream(dn_bytes *bytes, FILE *stream, dn_error *err) {
    struct stat status = {0};
    fstat(fileno(stream), &status);
    DN_TRY(dn_bytes_allocate(bytes, (size_t)status.st_size, err));
    bytes->size = fread(bytes->data, 1, bytes->size, stream);
    return ferror(stream) ? dn_fail(err, DN_ERR_IO, "cannot read: %s", strerror(errno)) : DN_OK;
}

dn_status dn_bytes_read_file(dn_bytes *bytes, const char *path, dn_error *err) {
    FILE *stream = fopen(path, "re");
    if (!stream)
        return dn_fail(err, DN_ERR_IO, "cannot read: %s", strerror(errno));
    const dn_status status = read_stream(bytes, stream, err);
    fclose(stream);
    return status;
}

void dn_bytes_clear(dn_bytes *bytes) {
    free(bytes->data);
    *bytes = (dn_bytes){0};
}

bool dn_is_decodable(dn_number_type type) {
    return (type.kind == 'i' || type.kind == 'u' || type.kind == 'f') &&
           (type.size == 2 || type.size == 4 || type.size == 8 ||
            (type.size == 1 && type.kind != 'f'));
}

uint64_t dn_decode_unsigned(const uint8_t *bytes, size_t size, bool is_big_endian) {
    uint64_t value = 0;
    if (size == sizeof value) {
        memcpy(&value, bytes, sizeof value);
        return is_big_endian ? be64toh(value) : le64toh(value);
    }
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return value;
}

/* IEEE 754 binary16: a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction. */
static double decode_half(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023), sign = bits >> 15 ? -1 : 1;
    if (exponent == 31)
        return NAN;
    return sign * (exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24));
}

double dn_decode_number(dn_number_type type, const uint8_t *bytes) {
    const uint64_t bits = dn_decode_unsigned(bytes, type.size, type.is_big_endian);
    const uint64_t sign_bit = UINT64_C(1) << ((8 * type.size - 1) % 64);
    if (type.kind != 'f')
        return (type.kind == 'u') ? (double)bits : (double)(int64_t)((bits ^ sign_bit) - sign_bit);
    double value;
    float single;
    memcpy(&value, &bits, sizeof value);
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    return type.size == sizeof value    ? value
           : type.size == sizeof single ? single
                                        : decode_half(bits);
}

const uint8_t *dn_cursor_read_bytes(dn_byte_cursor *cursor, uint64_t size) {
    const uint8_t *bytes = cursor->next;
    if (size > cursor->remaining || !bytes) {
        cursor->has_overrun = true;
        cursor->remaining = 0;
        return NULL;
    }
    cursor->next += size;
    cursor->remaining -= size;
    return bytes;
}

uint64_t dn_cursor_read_unsigned(dn_byte_cursor *cursor, size_t size) {
    const uint8_t *bytes = dn_cursor_read_bytes(cursor, size);
    return bytes ? dn_decode_unsigned(bytes, size, cursor->is_big_endian) : 0;
}

double dn_cursor_read_number(dn_byte_cursor *cursor, char kind, size_t size) {
    const uint8_t *bytes = dn_cursor_read_bytes(cursor, size);
    return bytes ? dn_decode_number((dn_number_type){kind, size, cursor->is_big_endian}, bytes) : 0;
}

dn_byte_cursor dn_cursor_read_range(dn_byte_cursor *cursor, uint64_t size) {
    const uint8_t *bytes = dn_cursor_read_bytes(cursor, size);
    return (dn_byte_cursor){bytes, bytes ? size : 0, cursor->is_big_endian, !bytes};
}
