/* scanner.c: reading names, numbers and punctuation. */
#include "physics/equations/scanner.h"

#include "datasets/number.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define NAME_CHARACTERS LETTERS "0123456789"
/* Leaves room for a suffix such as _speed. */
enum { MAX_NAME_LENGTH = DN_IDENTIFIER_SIZE - 2, MAX_QUOTED_LENGTH = 20 };

static bool is_continuation_byte(char byte) { return (byte & 0xc0) == 0x80; }

void dn_scanner_fail(dn_scanner *scanner, const char *position, const char *format, ...) {
    if (scanner->has_failed)
        return;
    scanner->has_failed = true;
    char cause[DN_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    size_t column = 1;
    for (const char *byte = scanner->line; byte < position; byte++)
        column += !is_continuation_byte(*byte);
    dn_set_error(scanner->err, DN_ERR_DATA, "%s:%zu:%zu: %s", scanner->origin, scanner->line_number,
                 column, cause);
}

const char *dn_scanner_skip_spaces(dn_scanner *scanner) {
    return scanner->cursor += strspn(scanner->cursor, " ");
}

void dn_scanner_fail_expected(dn_scanner *scanner, const char *description) {
    const char *position = dn_scanner_skip_spaces(scanner);
    int length = (int)strnlen(position, MAX_QUOTED_LENGTH);
    while (length > 0 && is_continuation_byte(position[length]))
        length--;
    if (*position)
        dn_scanner_fail(scanner, position, "expected %s; got '%.*s'", description, length,
                        position);
    else
        dn_scanner_fail(scanner, position, "expected %s before the end of the line", description);
}

bool dn_scanner_accept(dn_scanner *scanner, const char *token) {
    const char *position = dn_scanner_skip_spaces(scanner);
    const size_t length = strlen(token);
    const bool is_found =
        !scanner->has_failed && strncmp(position, token, length) == 0 &&
        !(strchr(LETTERS, token[length - 1]) && strspn(position + length, NAME_CHARACTERS) > 0);
    scanner->cursor += is_found ? length : 0;
    return is_found;
}

void dn_scanner_expect(dn_scanner *scanner, const char *token) {
    if (dn_scanner_accept(scanner, token))
        return;
    char quoted[DN_IDENTIFIER_SIZE];
    snprintf(quoted, sizeof quoted, "'%s'", token);
    dn_scanner_fail_expected(scanner, quoted);
}

void dn_scanner_expect_end(dn_scanner *scanner) {
    if (*dn_scanner_skip_spaces(scanner))
        dn_scanner_fail_expected(scanner, "the end of the line");
}

bool dn_scanner_is_at_name(dn_scanner *scanner) {
    return strspn(dn_scanner_skip_spaces(scanner), LETTERS) > 0;
}

dn_name_token dn_scanner_read_name(dn_scanner *scanner) {
    dn_name_token name = {.position = dn_scanner_skip_spaces(scanner)};
    const size_t length = strspn(name.position, NAME_CHARACTERS);
    if (!dn_scanner_is_at_name(scanner))
        dn_scanner_fail_expected(scanner, "a name");
    else if (length > MAX_NAME_LENGTH)
        dn_scanner_fail(scanner, name.position, "a name has at most %d characters; got %zu",
                        MAX_NAME_LENGTH, length);
    else
        memcpy(name.text, name.position, length);
    scanner->cursor += length;
    return name;
}

double dn_scanner_read_number(dn_scanner *scanner) {
    double value = 0;
    const char *position = dn_scanner_skip_spaces(scanner);
    const char *end = dn_parse_number_prefix(position, position + strlen(position), '.', &value);
    if (!end || !isfinite(value)) {
        dn_scanner_fail_expected(scanner, "a finite number");
        return 0;
    }
    scanner->cursor = end;
    return value;
}
