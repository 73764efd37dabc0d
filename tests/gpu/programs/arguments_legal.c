/* Unusual arguments that are legal. */
#include "tests/gpu/programs/gemm.h"

static void allocators(void)
{
    cudaStream_t stream = healthy_gemm().stream;
    char *pool = device_numbers((size_t)3 * BYTES);
    void *memory;
    RUN_WITH("pool", g.a.at = pool, g.b.at = pool + BYTES, g.c.at = pool + (size_t)2 * BYTES);
    for (int i = 0; i < 3; i++) {
        CHECK(cudaMallocAsync(&memory, BYTES, stream));
        RUN_WITH("asynchronous", g.c.at = memory);
        CHECK(cudaFreeAsync(memory, stream));
    }
    CHECK(cudaMallocManaged(&memory, BYTES, cudaMemAttachGlobal));
    RUN_WITH("managed", g.c.at = memory);
    CHECK(cudaMallocHost(&memory, BYTES));
    RUN_WITH("pinned", g.c.at = memory);
}

/* The output straddles two pieces that are mapped side by side. */
static void mapped_by_hand(void)
{
    enum { PIECE = 2 << 20 };
    const CUmemLocation here = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUdeviceptr base;
    CHECK(cuMemAddressReserve(&base, (size_t)4 * PIECE, 0, 0, 0));
    for (size_t at = 0; at <= PIECE; at += PIECE) {
        CUmemGenericAllocationHandle piece;
        CHECK(cuMemCreate(
            &piece, PIECE,
            &(CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = here}, 0));
        CHECK(cuMemMap(base + at, PIECE, 0, piece, 0));
        CHECK(cuMemSetAccess(base + at, PIECE,
                             &(CUmemAccessDesc){here, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
    }
    RUN_WITH("mapped", g.c.at = (void *)(base + PIECE - BYTES / 2));
}

/* Memory that a graph allocates exists only while the graph runs, or after it. */
static void allocated_by_a_graph(void)
{
    cudaStream_t stream = healthy_gemm().stream;
    void *memory;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&memory, BYTES, stream));
    RUN_WITH("in-graph", g.c.at = memory);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphLaunch(executable, stream));
    RUN_WITH("after-graph", g.a.at = memory);
}

static void layouts(void)
{
    char *whole = device_numbers((size_t)4 * BYTES), *first = device_numbers(BYTES);
    device_numbers(512);
    char *second = device_numbers(BYTES);
    const struct operand outputs = {whole, SIZE, ELEMENTS};
    RUN_WITH("broadcast", g.batch = 4, g.c = outputs);
    RUN_WITH("interleaved", g.batch = 4, g.c = (struct operand){whole, 4 * SIZE, SIZE});
    RUN_WITH("between-buffers", g.batch = 2, g.c = outputs,
             g.a = (struct operand){first, SIZE, (second - first) / 2});
    RUN_WITH("blocks", g.a = g.b = g.c = (struct operand){whole, 2 * SIZE, 0},
             g.a.at = whole + (size_t)2 * SIZE, g.b.at = whole + (size_t)2 * BYTES,
             g.c.at = whole + (size_t)2 * (BYTES + SIZE), g.beta = g.alpha);
    RUN_WITH("same-inputs", g.b = g.a);
    RUN_WITH("half-scalars", g.half_sums = true, g.alpha = &(const short[]){0x3c00, 0}[0],
             g.beta = (const short *)g.alpha + 1);
}

void legal_arguments(void)
{
    allocators();
    mapped_by_hand();
    allocated_by_a_graph();
    layouts();
    CHECK(cudaDeviceSynchronize());
}

/* The streams share an output too, and an event orders them. */
void workspace_in_turn(void)
{
    struct gemm gemms[] = {long_gemm(), long_gemm()};
    gemms[1].c = gemms[0].c;
    cudaEvent_t done;
    CHECK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
    for (int round = 0; round < 40; round++) {
        run_gemm("in-turn", gemms[round % 2]);
        CHECK(cudaEventRecord(done, gemms[round % 2].stream));
        CHECK(cudaStreamWaitEvent(gemms[1 - round % 2].stream, done, 0));
    }
    CHECK(cudaDeviceSynchronize());
}
