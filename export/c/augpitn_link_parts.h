/* What the link's files share. Firmware needs only augpitn_link.h. */
#ifndef AUGPITN_LINK_PARTS_H
#define AUGPITN_LINK_PARTS_H

#include "augpitn_link.h"

/* Each of these returns the number of words that it has put in `reply`. */
int augpitn_link_report(const augpitn_model *model, const augpitn_result *result, uint32_t ticks,
                        uint32_t *reply);
int augpitn_link_start(augpitn_link *link, const augpitn_model *model, bool estimating,
                       uint32_t *reply);
int augpitn_link_next_event(augpitn_link *link, const augpitn_model *model, uint32_t *reply);

void augpitn_link_stop(augpitn_link *link);

#endif
