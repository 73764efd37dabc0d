/* A mock CUPTI, with one subscriber, for the kernels of the mock driver. */
#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>

#include "driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static _Atomic(CUpti_CallbackFunc) subscribed;
static _Atomic bool recording;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *bytes;
static size_t room, used;

static void launching(const char *kernel, uint32_t correlation)
{
    CUpti_CallbackFunc callback = subscribed;
    CUpti_CallbackData data = {CUPTI_API_ENTER, .symbolName = kernel, .correlationId = correlation};
    if (callback)
        callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API,
                 kernel ? CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel
                        : CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
                 &data);
}

static void hand_back(void)
{
    if (bytes)
        complete(NULL, 0, bytes, room, used);
    bytes = NULL;
    room = used = 0;
}

static void ran(struct mock_kernel kernel, uint64_t start, uint32_t correlation, uint64_t node)
{
    if (!recording)
        return;
    pthread_mutex_lock(&lock);
    if (used + sizeof(CUpti_ActivityKernel9) > room) {
        hand_back();
        request(&bytes, &room, &(size_t){0});
    }
    *(CUpti_ActivityKernel9 *)(bytes + used) = (CUpti_ActivityKernel9){
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        .name = kernel.name,
        .start = start,
        .end = start + kernel.ns,
        .correlationId = correlation,
        .graphNodeId = node,
        .gridX = 4,
        .blockX = 128,
    };
    used += sizeof(CUpti_ActivityKernel9);
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = 130001;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    static const struct mock_listener listener = {launching, ran};
    if (subscribed || getenv("MOCK_CUPTI_TAKEN"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscribed = callback;
    *subscriber = NULL;
    mock_listen(&listener);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    subscribed = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize(void)
{
    abort(); /* the real one can break the program's graphs */
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    recording = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    recording = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    if (!mock_has_listener())
        abort(); /* any call would attach the real one again */
    pthread_mutex_lock(&lock);
    hand_back();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    *timestamp = 0;
    return CUPTI_SUCCESS;
}
