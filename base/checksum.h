/* checksum.h: a 64-bit FNV-1a checksum, which detects corruption but is not cryptographic. */
#ifndef DN_BASE_CHECKSUM_H
#define DN_BASE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

#define DN_CHECKSUM_INITIAL UINT64_C(0xcbf29ce484222325)

static inline uint64_t dn_update_checksum(uint64_t checksum, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        checksum = (checksum ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return checksum;
}

#endif
