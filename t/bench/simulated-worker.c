/* Speaks the worker protocol with no device behind it. Each candidate takes 100 ms, and when it began and
 * ended is appended to the file that the first argument names. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CANDIDATE_MICROSECONDS = 100000 };

static const struct {
    const char *request, *fields;
} answers[] = {
    {"(hello", "(version 1) (host 64 1099511627776) (devices (device 0 \"gpu\" \"None\" \"\" \"simulated\" "
               "\"simulated\" \"1\" \"\" 1099511627776 1024 65536 64 16 0 (platform)))"},
    {"(trial", "(busy \"1\") (digest \"0\")"},
    {"(explain", "(rows (row \"fallback\" \"built in\" \"\" \"\" \"\" \"\" \"chosen\" \"1\" 0))"},
    {"(measure", "(samples \"1\" \"1\" \"1\" \"1\" \"1\")"},
    {"(race", "(racers (racer 0 (samples \"1\")) (racer 0 (samples \"1\")) (racer 0 (samples \"1\")) "
              "(racer 0 (samples \"1\")) (racer 0 (samples \"1\")))"},
};

static bool is(const char *request, const char *head)
{
    return strncmp(request, head, strlen(head)) == 0;
}

static const char *answer_to(const char *request)
{
    for (size_t i = 0; i < COUNT(answers); i++)
        if (is(request, answers[i].request))
            return answers[i].fields;
    return "";
}

static void answer(const char *request)
{
    printf("@(reply \"ok\" %s)\n", answer_to(request));
    fflush(stdout);
}

static void work(FILE *log)
{
    const double start = seconds();
    usleep(CANDIDATE_MICROSECONDS);
    fprintf(log, "%.6f %.6f\n", start, seconds());
    fflush(log);
}

int main(int argc, char **argv)
{
    FILE *log = argc > 1 ? fopen(argv[1], "a") : NULL;
    char *request = NULL;
    if (!log)
        fail("usage: simulated-worker LOG");
    answer("(hello)");
    for (size_t capacity = 0; getline(&request, &capacity, stdin) > 0;) {
        if (is(request, "(measure"))
            work(log);
        answer(request);
    }
    free(request);
    return fclose(log) != 0;
}
