/* hdf5_io.c: opening and writing HDF5 files, and their attributes and arrays. */
#include "datasets/hdf5_io.h"

#include "datasets/checksum_trailer.h"
#include "datasets/error_context.h"
#include "dynode/error.h"
#include "dynode/util/atomic_file.h"
#include "dynode/util/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TEXT_BYTES = 1 << 24, IMAGE_INCREMENT = 1 << 20, MAX_COMPACT_ATTRIBUTES = 64 };

void dn_hdf5_close(const hid_t *id) {
    if (*id >= 0)
        H5Idec_ref(*id);
}

typedef struct {
    H5E_auto2_t print;
    void *context;
} error_printer;

static error_printer disable_error_printing(void) {
    error_printer previous = {0};
    H5Eget_auto2(H5E_DEFAULT, &previous.print, &previous.context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return previous;
}

static void restore_error_printing(const error_printer *previous) {
    H5Eclear2(H5E_DEFAULT); /* errors left by a thread that ends make HDF5 print at exit */
    H5Eset_auto2(H5E_DEFAULT, previous->print, previous->context);
}

/* Stops HDF5 printing errors until the scope ends. */
#define SCOPED_SILENT_ERRORS                                                                       \
    __attribute__((cleanup(restore_error_printing), unused)) error_printer printer =               \
        disable_error_printing()

/* Fails with "KIND 'NAME' of OBJECT PROBLEM". */
static dn_status reject_object(hid_t object, const char *kind, const char *name,
                               const char *problem, dn_error *err) {
    char object_path[256] = "";
    H5Iget_name(object, object_path, sizeof object_path);
    return dn_fail(err, DN_ERR_DATA, "%s '%s' of %s %s", kind, name,
                   strcmp(object_path, "/") == 0 ? "the root group" : object_path, problem);
}

enum { SUPERBLOCK_PREFIX_SIZE = 12 };

/* The superblock is at offset 0, or follows a user block of 512 bytes times a power of two. */
static bool read_superblock(const char *path, unsigned char prefix[SUPERBLOCK_PREFIX_SIZE]) {
    struct stat status; /* probing a pipe would consume its first bytes */
    const int descriptor =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    bool is_found = false;
    for (off_t offset = 0; !is_found && offset < status.st_size; offset = offset ? 2 * offset : 512)
        is_found = pread(descriptor, prefix, SUPERBLOCK_PREFIX_SIZE, offset) >= 8 &&
                   memcmp(prefix, "\x89HDF\r\n\x1a\n", 8) == 0;
    close(descriptor);
    return is_found;
}

bool dn_is_hdf5_file(const char *path) {
    return read_superblock(path, (unsigned char[SUPERBLOCK_PREFIX_SIZE]){0});
}

/* Only a file that is flagged as written in SWMR mode is opened in that mode, because it disables
 * HDF5's check for truncation. */
static unsigned get_read_mode(const char *path) {
    enum { VERSION_INDEX = 8, FLAGS_INDEX = 11, SWMR_WRITE_FLAG = 4 };
    unsigned char prefix[SUPERBLOCK_PREFIX_SIZE] = {0};
    const bool is_swmr = read_superblock(path, prefix) && prefix[VERSION_INDEX] >= 3 &&
                         (prefix[FLAGS_INDEX] & SWMR_WRITE_FLAG);
    return H5F_ACC_RDONLY | (is_swmr ? H5F_ACC_SWMR_READ : 0);
}

static herr_t find_truncation(unsigned depth, const H5E_error2_t *error, void *is_truncated) {
    (void)depth;
    *(bool *)is_truncated |= error->min_num == H5E_TRUNCATED;
    return 0;
}

static dn_status check_file(const char *path, dn_trailer_status *trailer, dn_error *err) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return dn_fail(err, DN_ERR_IO, "cannot read: %s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return dn_fail(err, DN_ERR_IO, "cannot read: %s", strerror(EISDIR));
    if (S_ISREG(status.st_mode) && status.st_size == 0)
        return dn_fail(err, DN_ERR_DATA, "the file is empty");
    if ((*trailer = dn_verify_checksum_trailer(path)) == DN_TRAILER_MISMATCH)
        return dn_fail(err, DN_ERR_DATA, "the file is damaged: it does not match its checksum");
    return dn_is_hdf5_file(path) ? DN_OK : dn_fail(err, DN_ERR_DATA, "not an HDF5 file");
}

typedef struct {
    const char *path;
    dn_hdf5_reader *read;
    void *context;
} read_job;

static dn_status open_and_read(const read_job *job, dn_error *err) {
    SCOPED_SILENT_ERRORS;
    /* In SWMR mode HDF5 retries a failed checksum after a delay that doubles from 1 ns, by default
     * 100 times. This many attempts take a quarter of a second. */
    enum { MAX_READ_ATTEMPTS = 28 };
    DN_SCOPED_HID access_list = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_metadata_read_attempts(access_list, MAX_READ_ATTEMPTS);
    DN_SCOPED_HID file = H5Fopen(job->path, get_read_mode(job->path), access_list);
    if (file >= 0)
        return job->read(file, job->context, err);
    bool is_truncated = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_truncation, &is_truncated);
    return dn_fail(err, DN_ERR_DATA, "the HDF5 file is %s",
                   is_truncated ? "truncated: it is shorter than its header says"
                                : "damaged or truncated, or another program is writing it");
}

dn_status dn_hdf5_read_file_in_child(const char *path, dn_hdf5_reader *read, void *context,
                                     dn_error *err) {
    return open_and_read(&(read_job){path, read, context}, err);
}

static void restart_timeout_for_file(const char *path) {
    struct stat status = {0};
    stat(path, &status);
    dn_restart_timeout((double)status.st_size);
}

dn_status dn_hdf5_verify_in_child(dn_channel *parent, void *path, dn_error *err) {
    (void)parent;
    restart_timeout_for_file(path);
    return check_file(path, &(dn_trailer_status){0}, err);
}

static dn_status run_trial_read(dn_channel *parent, void *job, dn_error *err) {
    (void)parent;
    restart_timeout_for_file(((const read_job *)job)->path);
    return open_and_read(job, err);
}

static dn_status read_verified_file(read_job *job, dn_error *err) {
    dn_trailer_status trailer = DN_TRAILER_ABSENT;
    DN_TRY(check_file(job->path, &trailer, err));
    if (trailer == DN_TRAILER_ABSENT) {
        DN_SCOPED_CHILD(child);
        DN_TRY(dn_start_child("HDF5", run_trial_read, job, &child, err));
        DN_TRY(dn_receive_status(&child, NULL, err));
    }
    dn_status status;
#pragma omp critical(dn_fork)
    status = open_and_read(job, err);
    return status;
}

dn_status dn_hdf5_read_file(const char *path, dn_hdf5_reader *read, void *context, dn_error *err) {
    return dn_prefix_error_path(path, read_verified_file(&(read_job){path, read, context}, err),
                                err);
}

/* A creation list without time stamps, which would make every file differ. Groups track the
 * order of their members, which is the order of a trace's columns. */
static hid_t create_property_list(hid_t kind) {
    hid_t list = H5Pcreate(kind);
    H5Pset_obj_track_times(list, false);
    H5Pset_attr_creation_order(list, H5P_CRT_ORDER_TRACKED); /* gives the root a checksum too */
    H5Pset_attr_phase_change(list, MAX_COMPACT_ATTRIBUTES, MAX_COMPACT_ATTRIBUTES);
    if (kind != H5P_DATASET_CREATE)
        H5Pset_link_creation_order(list, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    return list;
}

static dn_status write_file(const char *path, dn_hdf5_writer *write, const void *context,
                            dn_trailer_kind trailer, dn_error *err) {
    SCOPED_SILENT_ERRORS;
    DN_SCOPED_HID creation = create_property_list(H5P_FILE_CREATE);
    DN_SCOPED_HID access_list = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access_list, IMAGE_INCREMENT, false);
    /* HDF5 first tries to load a file of this name, so the name is one that cannot exist. The
     * address makes it unique among concurrent calls. */
    char name[64];
    snprintf(name, sizeof name, "/dev/null/%p", (void *)name);
    DN_SCOPED_HID file = H5Fcreate(name, H5F_ACC_TRUNC, creation, access_list);
    if (file < 0)
        return dn_fail(err, DN_ERR_IO, "%s: cannot create an in-memory HDF5 file", path);
    /* The first format whose structures carry checksums. It is set only now, because
     * H5Fget_file_image corrupts the checksum of that format's superblock. */
    H5Fset_libver_bounds(file, H5F_LIBVER_V18, H5F_LIBVER_V18);
    DN_TRY(dn_prefix_error_path(path, write(file, context, err), err));

    DN_SCOPED_ARENA(arena);
    ssize_t size = H5Fflush(file, H5F_SCOPE_LOCAL) < 0 ? -1 : H5Fget_file_image(file, NULL, 0);
    unsigned char *image =
        size > 0 ? DN_NEW(&arena, unsigned char, (size_t)size + DN_CHECKSUM_TRAILER_SIZE) : NULL;
    if (!image || H5Fget_file_image(file, image, (size_t)size) != size)
        return dn_fail(err, DN_ERR_MEMORY, "%s: cannot allocate the file image", path);
    dn_append_checksum_trailer(trailer, image, (size_t)size);
    return dn_write_bytes(path, image, (size_t)size + DN_CHECKSUM_TRAILER_SIZE, err);
}

dn_status dn_hdf5_write_file(const char *path, dn_hdf5_writer *write, const void *context,
                             dn_error *err) {
    dn_status status;
#pragma omp critical(dn_fork)
    status = write_file(path, write, context, DN_TRACE_TRAILER, err);
    return status;
}

dn_status dn_hdf5_write_file_with_checksum(const char *path, dn_hdf5_writer *write,
                                           const void *context, dn_error *err) {
    dn_status status;
#pragma omp critical(dn_fork)
    status = write_file(path, write, context, DN_MODEL_TRAILER, err);
    return status;
}

dn_status dn_hdf5_check_trailer(hid_t file, dn_error *err) {
    char path[PATH_MAX] = "";
    haddr_t content = 0;
    hsize_t size = 0;
    H5Fget_name(file, path, sizeof path);
    H5Fget_eoa(file, &content);
    H5Fget_filesize(file, &size);
    if (size == content || dn_verify_checksum_trailer(path) == DN_TRAILER_VALID)
        return DN_OK;
    return dn_fail(err, DN_ERR_DATA, "the file is damaged or truncated at its end");
}

bool dn_hdf5_has_link(hid_t group, const char *name) {
    return H5Lexists(group, name, H5P_DEFAULT) > 0;
}

static herr_t reject_external_link(const char *parent_file, const char *parent_group,
                                   const char *file, const char *object, unsigned *flags,
                                   hid_t access_list, void *is_external) {
    (void)parent_file, (void)parent_group, (void)file, (void)object, (void)flags, (void)access_list;
    *(bool *)is_external = true;
    return -1;
}

bool dn_hdf5_has_external_storage(hid_t object) {
    if (H5Iget_type(object) != H5I_DATASET)
        return false;
    DN_SCOPED_HID creation = H5Dget_create_plist(object);
    return H5Pget_external_count(creation) > 0 || H5Pget_layout(creation) == H5D_VIRTUAL;
}

dn_status dn_hdf5_open_object(hid_t group, const char *name, hid_t *out, dn_error *err) {
    bool is_external = false;
    DN_SCOPED_HID access_list = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_cb(access_list, reject_external_link, &is_external);
    *out = H5Oopen(group, name, access_list);
    if (*out >= 0 && !dn_hdf5_has_external_storage(*out))
        return DN_OK;
    is_external |= *out >= 0;
    dn_hdf5_close(out);
    *out = H5I_INVALID_HID;
    return reject_object(group, "member", name,
                         is_external ? "refers to another file, which is not followed"
                                     : "is missing or damaged",
                         err);
}

dn_status dn_hdf5_create_group(hid_t group, const char *name, hid_t *out, dn_error *err) {
    DN_SCOPED_HID creation = create_property_list(H5P_GROUP_CREATE);
    *out = H5Gcreate2(group, name, H5P_DEFAULT, creation, H5P_DEFAULT);
    return *out >= 0 ? DN_OK : reject_object(group, "group", name, "cannot be created", err);
}

bool dn_hdf5_has_attribute(hid_t object, const char *name) { return H5Aexists(object, name) > 0; }

bool dn_hdf5_is_numeric_type(hid_t type) {
    H5T_class_t kind = H5Tget_class(type);
    return (kind == H5T_INTEGER || kind == H5T_FLOAT) && H5Tget_size(type) <= 16 &&
           (size_t)H5Tget_offset(type) + H5Tget_precision(type) <= 8 * H5Tget_size(type);
}

static dn_status open_scalar_attribute(hid_t object, const char *name, hid_t *attribute,
                                       dn_error *err) {
    *attribute = H5Aopen(object, name, H5P_DEFAULT);
    if (*attribute < 0)
        return reject_object(object, "attribute", name, "is missing or damaged", err);
    DN_SCOPED_HID space = H5Aget_space(*attribute);
    if (H5Sget_simple_extent_npoints(space) != 1)
        return reject_object(object, "attribute", name, "does not hold one value", err);
    return DN_OK;
}

/* The attribute's text in the arena, or NULL. */
static char *load_string(hid_t attribute, dn_arena *arena) {
    DN_SCOPED_HID type = H5Aget_type(attribute);
    if (H5Tget_class(type) != H5T_STRING || H5Tget_size(type) > MAX_TEXT_BYTES)
        return NULL;
    if (H5Tis_variable_str(type) <= 0) {
        char *text = DN_NEW(arena, char, H5Tget_size(type) + 1);
        return text && H5Aread(attribute, type, text) >= 0 ? text : NULL;
    }
    char *stored = NULL;
    if (H5Aread(attribute, type, &stored) < 0)
        return NULL;
    char *text =
        stored ? dn_arena_copy(arena, stored, strlen(stored) + 1, 1) : DN_NEW(arena, char, 1);
    H5free_memory(stored);
    return text;
}

dn_status dn_hdf5_read_string_attribute(hid_t object, const char *name, char *text, size_t size,
                                        dn_error *err) {
    DN_SCOPED_ARENA(arena);
    DN_SCOPED_HID attribute = H5I_INVALID_HID;
    DN_TRY(open_scalar_attribute(object, name, &attribute, err));
    const char *stored = load_string(attribute, &arena);
    if (!stored)
        return reject_object(object, "attribute", name, "is not readable text", err);
    if (strlen(stored) >= size)
        return reject_object(object, "attribute", name, "is too long", err);
    memcpy(text, stored, strlen(stored) + 1);
    return DN_OK;
}

dn_status dn_hdf5_read_scalar_attribute(hid_t object, const char *name, hid_t type, void *value,
                                        dn_error *err) {
    DN_SCOPED_HID attribute = H5I_INVALID_HID;
    DN_TRY(open_scalar_attribute(object, name, &attribute, err));
    DN_SCOPED_HID stored = H5Aget_type(attribute);
    if (!dn_hdf5_is_numeric_type(stored) || H5Aread(attribute, type, value) < 0)
        return reject_object(object, "attribute", name, "is not a readable number", err);
    return DN_OK;
}

dn_status dn_hdf5_write_scalar_attribute(hid_t object, const char *name, hid_t type,
                                         const void *value, dn_error *err) {
    DN_SCOPED_HID space = H5Screate(H5S_SCALAR);
    DN_SCOPED_HID attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0 || H5Awrite(attribute, type, value) < 0)
        return reject_object(object, "attribute", name, "cannot be written", err);
    return DN_OK;
}

dn_status dn_hdf5_write_string_attribute(hid_t object, const char *name, const char *text,
                                         dn_error *err) {
    /* Variable length, which h5py reads as str and which has no limit of 64 kB. */
    DN_SCOPED_HID type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return dn_hdf5_write_scalar_attribute(object, name, type, &text, err);
}

static dn_status open_array(hid_t group, const char *name, hid_t *dataset, size_t *count,
                            dn_error *err) {
    DN_TRY(dn_hdf5_open_object(group, name, dataset, err));
    DN_SCOPED_HID space = H5Dget_space(*dataset);
    DN_SCOPED_HID type = H5Dget_type(*dataset);
    hsize_t length = 0;
    if (!dn_hdf5_is_numeric_type(type) || H5Sget_simple_extent_ndims(space) != 1 ||
        H5Sget_simple_extent_dims(space, &length, NULL) < 0)
        return reject_object(group, "member", name, "is not a one-dimensional array of numbers",
                             err);
    *count = (size_t)length;
    return DN_OK;
}

dn_status dn_hdf5_read_array(hid_t group, const char *name, hid_t type, void *values, size_t count,
                             dn_error *err) {
    DN_SCOPED_HID dataset = H5I_INVALID_HID;
    size_t stored = 0;
    DN_TRY(open_array(group, name, &dataset, &stored, err));
    if (stored != count) {
        char problem[96];
        snprintf(problem, sizeof problem, "has %zu values where %zu are expected", stored, count);
        return reject_object(group, "dataset", name, problem, err);
    }
    if (count > 0 && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        return reject_object(group, "dataset", name,
                             "is damaged, or compressed by an unknown filter", err);
    return DN_OK;
}

dn_status dn_hdf5_write_array(hid_t group, const char *name, hid_t type, const void *values,
                              size_t count, dn_error *err) {
    DN_SCOPED_HID space = H5Screate_simple(1, &(hsize_t){count}, NULL);
    DN_SCOPED_HID creation = create_property_list(H5P_DATASET_CREATE);
    DN_SCOPED_HID dataset =
        H5Dcreate2(group, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (dataset < 0 ||
        (count > 0 && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0))
        return reject_object(group, "dataset", name, "cannot be written", err);
    return DN_OK;
}
