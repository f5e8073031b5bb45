#ifndef HONE_WORKER_REPLY_H
#define HONE_WORKER_REPLY_H

#include "base/text.h"

/* Tells the tuner that the worker starts to "wait", "build" or "run", so it knows which limit applies. */
void announce(const char *phase);

/* Tells the tuner that the worker is alive, and who else holds the device's lock, if `holder` is not empty.
 * Any thread may call it. */
void send_heartbeat(long holders_process, const char *holder);

/* Ends a request, and empties `fields`. The message goes with a failure only. */
void send_reply(struct hone_string *fields, hone_status status, const char *message);

#endif
