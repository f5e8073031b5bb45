/* Spare sets of a trial's buffers, which timed calls take turns with. They let calls run back to back and
 * still each find the initial data, and they can keep that data out of the cache. */
#ifndef HONE_SPARES_H
#define HONE_SPARES_H

#include "measure/trial.h"

/* Adds enough sets to overflow the device's cache. The trial must have been run. */
hone_status hone_add_cache_spares(struct hone_trial *trial);

/* Makes ready for so many calls in a row, or lowers the number to what `most_bytes` of copies allow. */
hone_status hone_reserve_spares(struct hone_trial *trial, int *calls, double most_bytes);

/* Puts the next set into a problem's slots. */
void hone_take_spare(struct hone_trial *trial, struct hone_problem *problem);

/* Undoes what the latest calls did to buffers that they both read and write, and waits for that. */
hone_status hone_restore_spares(struct hone_trial *trial, int calls);

#endif
