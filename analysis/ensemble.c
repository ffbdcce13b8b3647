/* ensemble.c: selecting ensemble members, and applying stored parameter draws. */
#include "analysis/ensemble.h"

static const double MAX_MEMBER_ERROR_RATIO = 3;

const dn_model *dn_find_comparable_member(const dn_model *best, const dn_model *member) {
    do
        member = member->next_member;
    while (member &&
           member->info.scores.held_out > MAX_MEMBER_ERROR_RATIO * best->info.scores.held_out);
    return member;
}

size_t dn_get_draw_count(const dn_model *model) {
    const dn_uncertainty_record *record = &model->uncertainty;
    return record->draw_width == model->info.parameter_count ? record->draw_count : 0;
}

dn_status dn_create_drawn_model(const dn_model *model, size_t draw_index, dn_model **out,
                                dn_error *err) {
    const size_t count = model->info.parameter_count;
    DN_TRY(dn_model_copy(model, out, err));
    for (size_t i = 0; i < count; i++)
        (*out)->params[i] +=
            DN_DRAW_FRACTION * model->uncertainty.parameter_draws[draw_index * count + i];
    return DN_OK;
}
