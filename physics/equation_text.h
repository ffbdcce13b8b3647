/* equation_text.h: writing a configuration as an equation file. */
#ifndef DN_PHYSICS_EQUATION_TEXT_H
#define DN_PHYSICS_EQUATION_TEXT_H

#include "physics/configuration.h"

/* Appends to `text` the explicitly selected choices and a reversed polarity, as overrides. */
void dn_format_selected_choices(const dn_physics_config *config, char *text, size_t size);

/* Sets model->equation_text to the definition's file, followed by the lines that reproduce `config`
 * and by `combinations`. */
dn_status dn_store_equation_text(const dn_physics_config *config,
                                 const dn_determined_combination *combinations,
                                 size_t combination_count, dn_model *model, dn_error *err);

#endif
