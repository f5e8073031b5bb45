#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for RTLD_NEXT */
#endif
#include "session.h"
#include "support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct session *sessions; /* a handle retains its context, so no other can take its address */

static bool has_double(cl_device_id device)
{
    size_t size = 0;
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *extensions = calloc(size + 1, 1);
    bool found = extensions &&
                 clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, extensions, NULL) == CL_SUCCESS &&
                 strstr(extensions, "cl_khr_fp64");
    free(extensions);
    return found;
}

static struct session *open_session(cl_context context, cl_device_id device)
{
    struct session *session = malloc(sizeof *session);
    if (!session)
        return NULL;
    *session = (struct session){context, device, .has_double = has_double(device), .holders = 1};
    if (hone_open(context, device, NULL, &session->handle) == HONE_OK)
        return session;
    free(session);
    return NULL;
}

static struct session *hold_session(cl_context context, cl_device_id device)
{
    pthread_mutex_lock(&mutex);
    struct session **link = &sessions;
    while (*link && ((*link)->context != context || (*link)->device != device))
        link = &(*link)->next;
    struct session *session = *link ? *link : (*link = open_session(context, device));
    if (session)
        session->holders++;
    pthread_mutex_unlock(&mutex);
    return session;
}

static void release_session(struct session *session)
{
    pthread_mutex_lock(&mutex);
    bool last = --session->holders == 0;
    pthread_mutex_unlock(&mutex);
    if (last) {
        hone_close(session->handle);
        free(session);
    }
}

CLBlastStatusCode begin_call(const struct request *request, const cl_command_queue *queue,
                             struct session **session)
{
    cl_context context;
    cl_device_id device;
    if (!queue || !*queue ||
        clGetCommandQueueInfo(*queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL) != CL_SUCCESS ||
        clGetCommandQueueInfo(*queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL) != CL_SUCCESS)
        return CLBlastInvalidCommandQueue;
    if (!(*session = hold_session(context, device)))
        return CLBlastOpenCLOutOfHostMemory;
    CLBlastStatusCode status =
        request->in_double && !(*session)->has_double ? CLBlastNoDoublePrecision : check_request(request);
    if (status != CLBlastSuccess)
        release_session(*session);
    return status;
}

static CLBlastStatusCode translate(const hone_error *error)
{
    switch (error->status) {
    case HONE_INVALID_ARGUMENT:
    case HONE_BUFFER_TOO_SMALL:
        return CLBlastInvalidValue;
    case HONE_UNSUPPORTED:
        return CLBlastInvalidOperation;
    case HONE_BUILD_FAILED:
        return CLBlastOpenCLBuildProgramFailure;
    case HONE_OUT_OF_MEMORY:
        return error->opencl ? (CLBlastStatusCode)error->opencl : CLBlastOpenCLOutOfHostMemory;
    default:
        return error->opencl ? (CLBlastStatusCode)error->opencl : CLBlastUnknownError;
    }
}

/* The caller has no handle to ask why, so the reason is printed, as CLBlast prints its own. */
CLBlastStatusCode end_call(struct session *session, hone_status status)
{
    CLBlastStatusCode code = CLBlastSuccess;
    if (status != HONE_OK) {
        hone_error error = *hone_last_error(session->handle);
        if (error.status != status)
            error = (hone_error){.status = status, .message = hone_status_text(status)};
        fprintf(stderr, "hone-clblast: %s\n", error.message);
        code = translate(&error);
    }
    release_session(session);
    return code;
}

CLBlastStatusCode temp_buffer_size(const cl_command_queue *queue, size_t *bytes)
{
    if (!queue || !*queue)
        return CLBlastInvalidCommandQueue;
    if (!bytes)
        return CLBlastInvalidValue;
    *bytes = 0;
    return CLBlastSuccess;
}

/* CLBlast itself may be loaded behind this library, and have a cache too. Its C function would only call
 * clblast::ClearCache, and so come back here. This therefore asks for the C++ function, by its symbol. */
static CLBlastStatusCode clear_next_library(void)
{
    CLBlastStatusCode (*clear)(void);
    void *symbol = dlsym(RTLD_NEXT, "_ZN7clblast10ClearCacheEv");
    memcpy(&clear, &symbol, sizeof clear);
    return clear ? clear() : CLBlastSuccess;
}

/* A session that another thread is using lasts until its call ends. */
CLBlastStatusCode clear_cache(void)
{
    pthread_mutex_lock(&mutex);
    struct session *session = sessions;
    sessions = NULL;
    pthread_mutex_unlock(&mutex);
    for (struct session *next; session; session = next) {
        next = session->next;
        release_session(session);
    }
    return clear_next_library();
}

CLBlastStatusCode CLBlastClearCache(void)
{
    return clear_cache();
}

/* There is no context to keep the programs for, so what lasts is the cache on disk. */
CLBlastStatusCode CLBlastFillCache(cl_device_id device)
{
    cl_int code = CL_INVALID_DEVICE;
    cl_context context = device ? clCreateContext(NULL, 1, &device, NULL, NULL, &code) : NULL;
    if (!context)
        return (CLBlastStatusCode)code;
    struct session *session = open_session(context, device);
    clReleaseContext(context);
    if (!session)
        return CLBlastOpenCLOutOfHostMemory;
    hone_status status = HONE_OK;
    for (const struct preparation *each = preparations; status == HONE_OK && each->table; each++) {
        status = hone_prepare(session->handle, each->table(each->precision), each->modes);
        if (status == HONE_UNSUPPORTED)
            status = HONE_OK;
    }
    return end_call(session, status);
}
