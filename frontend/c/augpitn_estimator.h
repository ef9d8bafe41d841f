/* Everything between a beat's values and its pressures, apart from the network:
 *
 *   augpitn_estimator_terms.c     a beat to terms that mean the same for every wearer and gain
 *   augpitn_estimator.c           their running averages, which are the network's inputs
 *   augpitn_estimator_novelty.c   whether the pulse is familiar, and whether its size has stepped
 *   augpitn_estimator_cuff.c      calibration by a cuff reading, and the 90% interval
 *
 * A beat takes two calls with the network between them, and so does a cuff reading. Pressures are
 * in units of 1 / AUGPITN_PER_MMHG of a mmHg, by AUGPITN_TARGET_*, and 0 stands for none. */
#ifndef AUGPITN_ESTIMATOR_H
#define AUGPITN_ESTIMATOR_H

#include <stdbool.h>
#include <stdint.h>

#include "augpitn_estimator_layout.h"

/* Whether a configuration of `words` int32 words is safe with any state, calibration and beat.
 * It is given the room that the caller has: for a beat's values, for the network's inputs, and
 * for the state. A model with a context stage keeps that stage's words after both structs. */
bool augpitn_estimator_check(const augpitn_estimator_config *config, uint32_t words,
                             uint32_t values, uint32_t inputs, uint32_t state_words);

/* Beats were lost. A state of all zeros is that of power-on, and a calibration of all zeros is
 * none. The calibration outlives a gap, and so does a step in the pulse's size. */
void augpitn_estimator_gap(augpitn_estimator_state *state);

/* Turn a beat into the network's inputs, where 32768 stands for 1.0. `flags` is the detector's
 * verdict. If that is poor, nothing is written and the network need not run. */
augpitn_assessment augpitn_estimator_begin(const augpitn_estimator_config *config,
                                           augpitn_estimator_state *state,
                                           const augpitn_calibration *calibration,
                                           const int32_t *values, uint16_t flags, int16_t *inputs);

/* Turn the network's pressures into the estimate. The caller adds AUGPITN_FLAG_SATURATED to the
 * assessment if the network overflowed. A beat of poor signal gets no pressure. */
void augpitn_estimator_finish(const augpitn_estimator_config *config,
                              augpitn_estimator_state *state,
                              const augpitn_calibration *calibration, augpitn_assessment assessment,
                              const int32_t *outputs, augpitn_estimate *estimate);

/* Take a cuff reading, correct the gain if the sensor may have been put on again, and write the
 * inputs of a typical recent beat. A reading that is refused changes nothing. */
enum augpitn_cuff augpitn_estimator_begin_cuff(const augpitn_estimator_config *config,
                                               augpitn_estimator_state *state,
                                               augpitn_calibration *calibration,
                                               const int32_t *cuff, int16_t *inputs);

/* Correct the offsets for an accepted reading, given the network's pressures for those inputs. */
void augpitn_estimator_finish_cuff(const augpitn_estimator_config *config,
                                   augpitn_estimator_state *state, augpitn_calibration *calibration,
                                   const int32_t *cuff, const int32_t *outputs);

#endif
