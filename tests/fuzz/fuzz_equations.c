/* fuzz_equations.c: the parser of equation files, and the file that a model writes back. */
#include "dynode/physics.h"
#include "tests/fuzz/input.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    dn_model *model = NULL, *copy = NULL;
    if (text && dn_physics_create_from_text(text, NULL, NULL, 0, &model, &(dn_error){0}) == DN_OK)
        dn_physics_create_from_text(dn_get_equation_text(model), NULL, NULL, 0, &copy, NULL);
    dn_model_destroy(copy);
    dn_model_destroy(model);
    free(text);
    return 0;
}
