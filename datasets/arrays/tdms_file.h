/* tdms_file.h: the objects of a LabVIEW TDMS file, and where their values are. */
#ifndef DN_DATASETS_ARRAYS_TDMS_FILE_H
#define DN_DATASETS_ARRAYS_TDMS_FILE_H

#include "datasets/binary/bytes.h"

/* Kinds of dn_number_type that are not decodable numbers. An unknown type has the kind 0. */
enum { DN_TDMS_STRING = 'S', DN_TDMS_TIMESTAMP = 'M', DN_TDMS_COMPLEX = 'c' };

/* A number or a string. The cursors point into the file's content. */
typedef struct {
    dn_byte_cursor name, text;
    double number; /* NaN for a string */
} dn_tdms_property;

/* A channel's values in one segment: chunks of `count` values each. */
typedef struct {
    const uint8_t *first;
    size_t count, stride, chunk_count, chunk_stride; /* strides in bytes */
    bool is_big_endian;
} dn_tdms_extent;

/* The layout of a channel's values, which holds until a segment redefines it. */
typedef struct {
    bool has_data, is_daqmx;
    uint64_t count, size;          /* of its values in a chunk; the size in bytes */
    uint64_t buffer_index, offset; /* DAQmx: its buffer, and its offset in a row */
    dn_byte_cursor buffer_widths;  /* DAQmx: the size of a row of each buffer */
} dn_tdms_layout;

/* The file, a group or a channel. */
typedef struct dn_tdms_object {
    dn_byte_cursor path; /* such as /'group'/'channel' */
    dn_number_type type;
    dn_tdms_layout layout;
    size_t list_number;           /* of the latest object list that includes it */
    dn_tdms_property *properties; /* in the order written; the last of a name applies */
    dn_tdms_extent *extents;
    size_t property_count, extent_count, value_count;
    size_t node_index;                   /* for the reader: its node in the array tree, or 0 */
    const struct dn_tdms_object *parent; /* for the reader: its group or the file, or NULL */
} dn_tdms_object;

/* A zeroed struct is empty. */
typedef struct {
    dn_bytes content;
    dn_tdms_object **objects; /* in the order of their first appearance */
    size_t object_count;
    void *objects_by_path;   /* a tsearch tree */
    size_t truncated_offset; /* of the first segment that is incomplete, plus 1; or 0 */
} dn_tdms_file;

/* Clear `file` even after a failure. */
dn_status dn_tdms_file_read(dn_tdms_file *file, const char *path, dn_error *err);
void dn_tdms_file_clear(dn_tdms_file *file);

/* Returns the object with this path, which is added if it is new, or NULL if allocation fails. */
dn_tdms_object *dn_tdms_file_get_object(dn_tdms_file *file, dn_byte_cursor path);

#endif
