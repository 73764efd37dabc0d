/* A program's own NVTX ranges, in each form. */
#include <nvtx3/nvToolsExt.h>

#include "products.h"

static nvtxEventAttributes_t range_of(int kind, nvtxMessageValue_t message)
{
    return (nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = kind,
                                   .message = message};
}

SCENARIO(ranges)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t registered =
        range_of(NVTX_MESSAGE_TYPE_REGISTERED,
                 (nvtxMessageValue_t){.registered = nvtxDomainRegisterStringA(domain, "kept")});
    nvtxEventAttributes_t plain =
        range_of(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = "plain"});
    for (int i = 0; i < 3; i++) {
        char name[32];
        snprintf(name, sizeof name, "sweep %d", 9 + i);
        nvtxRangePushA(name);
        nvtxDomainRangePushEx(domain, &registered);
        OK(gemm(1));
        nvtxDomainRangePop(domain);
        nvtxRangePop();
    }
    nvtxRangePushW(L"wide");
    nvtxRangePushEx(&plain);
    OK(gemm(2));
    nvtxRangePop(), nvtxRangePop(), nvtxRangePop();
    OK(gemm(3));
    printf("%d\n", domain != NULL);
}
