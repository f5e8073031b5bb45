/* All that a worker writes to its tuner. */
#include "reply.h"

#include "base/sexpr.h"

#include <stdio.h>
#include <stdlib.h>

/* Drivers and kernels print too, so a message starts a fresh line with a mark. */
static void send_message(const char *head, const char *first, const char *rest)
{
    printf("\n@(%s \"%s\"%s)\n", head, first, rest);
    fflush(stdout);
}

void announce(const char *phase)
{
    send_message("phase", phase, "");
}

void send_heartbeat(long holders_process, const char *holder)
{
    struct hone_string fields = {0};
    if (*holder) {
        hone_print(&fields, " (holder %ld", holders_process);
        hone_quote(&fields, holder);
        hone_print(&fields, ")");
    }
    send_message("alive", "", *holder && hone_finish(&fields) ? fields.bytes : "");
    free(fields.bytes);
}

static const char *status_name(hone_status status)
{
    switch (status) {
    case HONE_OK:
        return "ok";
    case HONE_UNSUPPORTED:
        return "unfit";
    case HONE_BUILD_FAILED:
        return "unbuilt";
    case HONE_WRONG_RESULT:
        return "wrong";
    default:
        return "failed";
    }
}

void send_reply(struct hone_string *fields, hone_status status, const char *message)
{
    if (status != HONE_OK) {
        hone_print(fields, " (message");
        hone_quote(fields, message);
        hone_print(fields, ")");
    }
    if (status == HONE_OUT_OF_MEMORY)
        hone_print(fields, " (out_of_memory 1)");
    if (hone_finish(fields))
        send_message("reply", status_name(status), fields->bytes);
    else
        send_message("reply", "failed", " (message \"out of memory\")");
    free(fields->bytes);
    *fields = (struct hone_string){0};
}
