/* numpy_header.h: the header of a .npy file, which describes its array. */
#ifndef DN_DATASETS_ARRAYS_NUMPY_HEADER_H
#define DN_DATASETS_ARRAYS_NUMPY_HEADER_H

#include "datasets/binary/bytes.h"
#include "dynode/trace.h"

enum { DN_MAX_NUMPY_RANK = 32 };

typedef struct {
    int rank;
    size_t lengths[DN_MAX_NUMPY_RANK];
    double element_count;
} dn_numpy_shape;

/* A field of a structured array, or the only, unnamed field of a plain one. */
typedef struct {
    char name[DN_NAME_SIZE];
    dn_number_type type; /* with NumPy's kind, which need not be numeric, and the size in bytes */
    char time_unit[8];   /* of the kinds 'M' and 'm' */
    dn_numpy_shape shape;
    size_t offset; /* in a record */
} dn_numpy_field;

typedef struct {
    dn_numpy_shape shape;
    bool is_fortran_order, has_objects;
    dn_numpy_field *fields;
    size_t field_count, record_size;
    const uint8_t *data; /* holds all the records, unless has_objects is set */
} dn_numpy_header;

/* The caller frees header->fields, even after a failure. */
dn_status dn_parse_numpy_header(dn_bytes content, dn_numpy_header *header, dn_error *err);

#endif
