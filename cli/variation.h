/* variation.h: drawing from a model's variation, and describing it. */
#ifndef DN_CLI_VARIATION_H
#define DN_CLI_VARIATION_H

#include "cli/command.h"
#include "dynode/variation.h"

/* The rows of an option table for the dn_draw_options at `offset` in its settings. */
#define CLI_DRAW_OPTIONS(offset)                                                                   \
    {"stochastic", CLI_FLAG, (offset) + offsetof(dn_draw_options, is_stochastic),                  \
     .field = "is_stochastic",                                                                     \
     .help = "vary from cycle to cycle as learned by fit --stochastic, by --seed"},                \
    {                                                                                              \
        "draw-device", CLI_FLAG, (offset) + offsetof(dn_draw_options, draw_device),                \
            .field = "draw_device",                                                                \
            .help = "draw a new device of a model from fit --population, by --seed"                \
    }

/* Replaces *model by its draw with cli->seed, if `options` request one, and names its new states.
 */
dn_status cli_draw_model(cli_session *cli, dn_draw_options options, dn_model **model);

/* Prints nothing for a model without variation. */
void cli_print_variation_summary(cli_session *cli, const dn_model *model);

#endif
