/* c_locale.h: reading and printing numbers the same way whatever locale the host program set. */
#ifndef DN_BASE_C_LOCALE_H
#define DN_BASE_C_LOCALE_H

#include <locale.h>

static inline void dn_restore_locale(const locale_t *previous) { uselocale(*previous); }

/* Puts this thread in the C locale until the scope ends. glibc and musl return a static object for
 * "C", so there is nothing to free. */
#define DN_SCOPED_C_LOCALE                                                                         \
    __attribute__((cleanup(dn_restore_locale), unused)) locale_t previous_locale =                 \
        uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))

#endif
