/* compound_file.c: extracting the records of an .xls workbook from its container with libgsf.
 *
 * libgsf prints warnings and registers global types, so it runs in a child process. */
#include "datasets/binary/child_process.h"
#include "datasets/workbooks/workbook.h"

#include <gsf/gsf.h>
#include <string.h>

/* The process ends after this function, which releases its objects. */
static dn_status send_workbook_stream(dn_channel *parent, void *path, dn_error *err) {
    DN_SCOPED_BYTES(content);
    DN_TRY(dn_bytes_read_file(&content, path, err));
    dn_restart_timeout((double)content.size);
    /* Some writers end the file within its last sector, but count that sector as complete. */
    enum { MAX_SECTOR_SIZE = 4096 };
    const size_t padding = -content.size % MAX_SECTOR_SIZE;
    DN_SCOPED_BYTES(padded);
    DN_TRY(dn_bytes_allocate(&padded, content.size + padding, err));
    memset(mempcpy(padded.data, content.data, content.size), 0, padding);
    GsfInfile *container = gsf_infile_msole_new(
        gsf_input_memory_new(padded.data, (gsf_off_t)padded.size, false), NULL);
    if (!container)
        return dn_fail(err, DN_ERR_DATA, "the .xls file is damaged or truncated");
    int index = -1;
    for (int i = 0; i < gsf_infile_num_children(container); i++) {
        const char *name = gsf_infile_name_by_index(container, i);
        if (name && strcmp(name, "EncryptedPackage") == 0)
            return dn_fail(err, DN_ERR_DATA,
                           "the workbook is encrypted; save it without a password");
        if (name && (strcasecmp(name, "Workbook") == 0 || (index < 0 && !strcasecmp(name, "Book"))))
            index = i;
    }
    if (index < 0)
        return dn_fail(
            err, DN_ERR_DATA,
            "the file is an OLE2 document without a workbook, such as .doc or .ppt, which "
            "is not a supported format, or a truncated .xls file");
    GsfInput *stream = gsf_infile_child_by_index(container, index);
    const size_t size = stream ? (size_t)gsf_input_size(stream) : 0;
    const uint8_t *data =
        size > 0 && size <= padded.size ? gsf_input_read(stream, size, NULL) : NULL;
    if (!data)
        return dn_fail(err, DN_ERR_DATA, "the .xls file is damaged or truncated");
    DN_TRY(dn_send_status(parent, DN_OK, NULL));
    DN_TRY(dn_send_bytes(parent, &size, sizeof size, err));
    return dn_send_bytes(parent, data, size, err);
}

dn_status dn_read_workbook_stream(const char *path, dn_bytes *stream, dn_error *err) {
    DN_SCOPED_CHILD(child);
    size_t size = 0;
    DN_TRY(dn_start_child(".xls", send_workbook_stream, (void *)path, &child, err));
    DN_TRY(dn_receive_status(&child, NULL, err));
    DN_TRY(dn_receive_bytes(&child, &size, sizeof size, err));
    DN_TRY(dn_bytes_allocate(stream, size, err));
    return dn_receive_bytes(&child, stream->data, size, err);
}
