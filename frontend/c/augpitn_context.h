/* The inputs of the paper's models and of format-1 runs: each of a beat's values as a standard
 * score, with running averages over the beats before it. */
#ifndef AUGPITN_CONTEXT_H
#define AUGPITN_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

/* The shift that weighs a new beat about as much as each of those before it. */
int32_t augpitn_even_shift(uint8_t beats_before);

/* Whether `words` of configuration are safe, for beats of `window` samples and the room given. */
bool augpitn_context_check(const int32_t *config, uint32_t words, int32_t window, uint32_t inputs,
                           uint32_t state_words);

/* Forget earlier beats. A state of all zeros is also reset. */
void augpitn_context_reset(int32_t *state);

/* Turn a beat's values (three features, then the waveform, in counts) into the model's inputs,
 * end to end, where 32768 stands for 1.0. The beat joins the averages only if `keep` is set.
 * Returns AUGPITN_FLAG_UNFAMILIAR for a beat far from any seen in training, and otherwise 0. */
uint16_t augpitn_context_push(const int32_t *config, int32_t *state, const int32_t *values,
                              bool keep, int16_t *input);

#endif
