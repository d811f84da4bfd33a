// SPDX-License-Identifier: GPL-2.0
#include "calls/effects.h"

static enum action action_of_jump(struct effects *effects, const struct step *step,
				  const struct effect *effect)
{
	struct places *places = effects->places;

	if (step->counts_as == COUNT_INDIRECT &&
	    places_returns_from_exception(places, effect->branch))
		return ACTION_EXCEPTION_RETURN;
	/* The epilogue of a function with a very large frame looks like that of longjmp(). */
	if (step->counts_as == COUNT_INDIRECT && places_switches_stack(places, effect->branch) &&
	    !places_starts_function(places, effect->target))
		return ACTION_LONG_JUMP;
	if (!step->target ||
	    (effects->tells_functions_apart &&
	     places_function(places, effect->branch) != places_function(places, effect->target)))
		return ACTION_TAIL_CALL;
	return ACTION_NONE;
}

static enum action action_of(struct effects *effects, const struct step *step,
			     struct effect *effect)
{
	if (step->kind == FLOW_RANGE ||
	    (step->kind == FLOW_JUMP && step->instructions && !effects->tells_functions_apart))
		return ACTION_NONE;
	effect->branch = places_add(effects->places, step->binary, step->last);
	effect->target = places_add(effects->places, step->target, step->target_address);
	if (step->kind == FLOW_JUMP)
		return action_of_jump(effects, step, effect);
	if (step->kind == FLOW_RETURN)
		return ACTION_RETURN;
	effect->after_branch =
		places_add(effects->places, step->binary, step->last + step->branch_size);
	return ACTION_CALL;
}

static struct brief_effect describe(struct effects *effects, u32 index, struct effect *effect)
{
	const struct step *step = steps_at(effects->steps, index);
	struct brief_effect brief = {};

	*effect = (struct effect){};
	if (!step) {
		brief.action = index == step_index(STEP_GAP) ? ACTION_GAP : ACTION_MISSING_CODE;
		return brief;
	}
	brief.instructions = step->instructions;
	brief.action = action_of(effects, step, effect);
	if (step->instructions &&
	    places_saves_registers(effects->places, step->binary, step->first, step->last))
		brief.action |= ACTION_F_SAVES;
	return brief;
}

void effects_update(struct effects *effects)
{
	size_t len = effects->steps->by_index->len;

	if (len > effects->capacity) {
		effects->capacity = 2 * len;
		effects->briefs = g_renew(struct brief_effect, effects->briefs, effects->capacity);
		effects->details = g_renew(struct effect, effects->details, effects->capacity);
	}
	for (; effects->len < len; effects->len++)
		effects->briefs[effects->len] =
			describe(effects, effects->len, &effects->details[effects->len]);
}

void effects_clear(struct effects *effects)
{
	g_free(effects->briefs);
	g_free(effects->details);
}
