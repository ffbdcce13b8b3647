/* hdf5_strings.c: string arrays in attributes and datasets, and lists within one string. */
#include "datasets/arrays/hdf5_strings.h"

#include "datasets/table.h"
#include "datasets/text/line_reader.h"

#include <string.h>

enum { MAX_BYTES = 1 << 22 };

static char *copy_string(const char *text, size_t length, dn_arena *arena) {
    char *terminated = strndup(text ? text : "", length),
         *utf8 = terminated ? dn_copy_as_utf8(terminated) : NULL;
    char *copy = utf8 ? dn_arena_copy(arena, utf8, strlen(utf8) + 1, 1) : NULL;
    free(terminated);
    free(utf8);
    return copy;
}

static dn_hdf5_strings read_strings(hid_t source, hid_t type, hid_t space, dn_arena *arena) {
    hssize_t count = H5Sget_simple_extent_npoints(space);
    bool is_variable_length = H5Tis_variable_str(type) > 0;
    size_t size = is_variable_length ? sizeof(char *) : H5Tget_size(type);
    if (H5Tget_class(type) != H5T_STRING || count < 1 || count > DN_MAX_COLUMNS ||
        size > MAX_BYTES / (size_t)count)
        return (dn_hdf5_strings){0};
    dn_hdf5_strings strings = {(size_t)count, DN_NEW(arena, char *, (size_t)count)};
    void *buffer = dn_arena_allocate(arena, strings.count, size);
    if (arena->failed || (H5Iget_type(source) == H5I_ATTR
                              ? H5Aread(source, type, buffer)
                              : H5Dread(source, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer)) < 0)
        return (dn_hdf5_strings){0};
    bool is_complete = true;
    for (size_t i = 0; i < strings.count; i++) {
        char *text = is_variable_length ? ((char **)buffer)[i] : (char *)buffer + i * size;
        is_complete &= (strings.items[i] = copy_string(text, is_variable_length ? MAX_BYTES : size,
                                                       arena)) != NULL;
        if (is_variable_length)
            H5free_memory(text);
    }
    return is_complete ? strings : (dn_hdf5_strings){0};
}

dn_hdf5_strings dn_hdf5_read_attribute_strings(hid_t object, const char *name, dn_arena *arena) {
    if (!dn_hdf5_has_attribute(object, name))
        return (dn_hdf5_strings){0};
    DN_SCOPED_HID attribute = H5Aopen(object, name, H5P_DEFAULT);
    DN_SCOPED_HID type = H5Aget_type(attribute);
    DN_SCOPED_HID space = H5Aget_space(attribute);
    return read_strings(attribute, type, space, arena);
}

const char *dn_hdf5_get_attribute_text(hid_t object, const char *name, dn_arena *arena) {
    dn_hdf5_strings strings = dn_hdf5_read_attribute_strings(object, name, arena);
    return strings.count == 1 ? *strings.items : "";
}

dn_hdf5_strings dn_hdf5_read_dataset_strings(hid_t group, const char *name, dn_arena *arena) {
    DN_SCOPED_HID dataset = H5I_INVALID_HID;
    if (!dn_hdf5_has_link(group, name) || dn_hdf5_open_object(group, name, &dataset, NULL) != DN_OK)
        return (dn_hdf5_strings){0};
    DN_SCOPED_HID type = H5Dget_type(dataset);
    DN_SCOPED_HID space = H5Dget_space(dataset);
    return read_strings(dataset, type, space, arena);
}

/* In a pickle of protocol 0, a string is a line that starts with V, after any list opcodes. */
static char *parse_pickled_string(char *line) {
    line += strspn(line, "a(");
    if (*line != 'V')
        return NULL;
    for (char *escape = line; (escape = strstr(escape, "\\u03bc"));) { /* micro */
        *escape = 'u';
        memmove(escape + 1, escape + 6, strlen(escape + 6) + 1);
    }
    return line + 1;
}

static dn_hdf5_strings split_list(char *text, dn_arena *arena) {
    bool is_pickled = strncmp(text, "(lp", 3) == 0;
    dn_hdf5_strings strings = {0, DN_NEW(arena, char *, DN_MAX_COLUMNS)};
    while (strings.items && text && strings.count < DN_MAX_COLUMNS) {
        char *item = strsep(&text, is_pickled ? "\n" : ",;\t");
        if ((item = is_pickled ? parse_pickled_string(item) : item + strspn(item, " ")))
            strings.items[strings.count++] = item;
    }
    return strings;
}

dn_hdf5_strings dn_hdf5_read_string_list(hid_t object, const char *names, dn_arena *arena) {
    while (*names) {
        char name[DN_NAME_SIZE];
        size_t length = strcspn(names, " ");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        names += length + (names[length] == ' ');
        dn_hdf5_strings strings = dn_hdf5_read_attribute_strings(object, name, arena);
        if (strings.count == 1 && strpbrk(*strings.items, ",;\t\n"))
            return split_list(*strings.items, arena);
        if (strings.count > 0)
            return strings;
    }
    return (dn_hdf5_strings){0};
}
