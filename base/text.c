/* text.c: formatting into bounded buffers and arenas. */
#include "dynode/util/text.h"

#include <stdio.h>
#include <string.h>

void dn_append_text(char *text, size_t size, const char *separator, const char *format, ...) {
    size_t length = strlen(text);
    snprintf(text + length, size - length, "%s", length ? separator : "");
    length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

char *dn_arena_format_list(dn_arena *arena, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
    char *text = DN_NEW(arena, char, size);
    if (text)
        vsnprintf(text, size, format, arguments);
    return text;
}

char *dn_arena_format(dn_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = dn_arena_format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}
