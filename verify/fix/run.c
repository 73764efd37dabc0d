#include "verify/fix/run.h"

#include "core/call/footprint.h"
#include "verify/fix_kernels/second_step.h"
#include "verify/graph/notes.h"

bool gs_fixed_describe(struct gs_fixed_call *fixed)
{
    const struct gs_call *call = fixed->call;
    const struct gs_problem *problem = &call->problem;
    /* Then A and B, or C, need not be memory at all. */
    bool may_be_absent =
        (call->alpha.known && gs_scalar_is_zero(call->alpha.bytes, problem->desc.scale_type)) ||
        (gs_c_may_be_placeholder(call) &&
         (call->pointers.c != call->pointers.d ||
          memcmp(&problem->c, &problem->d, sizeof problem->d) != 0));
    return !may_be_absent &&
           !gs_plan_product(call, 0, 0, &(struct gs_environment){0}, false, &fixed->job) &&
           (fixed->job.c.base || problem->modes.beta_is_zero || !call->beta.known);
}

static bool take_buffer(struct gs_fixed_call *fixed, size_t bytes)
{
    struct gs_scratch *scratch = &fixed->verifier->fixes;
    CUgraph graph = NULL;
    if (!gs_destination_of(fixed->call->stream, &fixed->destination, &graph))
        return false;
    if (graph) {
        fixed->destination.lane = (uintptr_t)fixed->call->stream;
        fixed->destination.owner = gs_notes_owner(graph);
    }
    if ((graph && !fixed->destination.owner) || !gs_scratch_enter(scratch))
        return false;
    fixed->buffer = gs_scratch_take(scratch, GS_BUFFER_FIX, bytes, &fixed->destination);
    if (!fixed->buffer)
        gs_scratch_leave(scratch);
    return fixed->buffer;
}

bool gs_fixed_prepare(struct gs_fixed_call *fixed)
{
    size_t bytes = (size_t)(fixed->recipe->slots_bytes + fixed->recipe->workspace_bytes);
    fixed->buffer = NULL, fixed->has_written = false;
    if (bytes == 0 || !fixed->verifier)
        return bytes == 0;
    CUstreamCaptureMode mode = gs_driver_relax();
    bool taken = take_buffer(fixed, bytes);
    gs_driver_restore(mode);
    return taken;
}

/* Another stream may have it once this one has written the number. */
static void give_back(const struct gs_fixed_call *fixed)
{
    struct gs_verifier *verifier = fixed->verifier;
    struct gs_scratch *scratch = &verifier->fixes;
    if (!fixed->destination.owner) {
        uint32_t number = (uint32_t)(++verifier->serial % UINT32_MAX) + 1;
        uint64_t *word =
            &verifier->mailbox_on_device->finished_fixes[fixed->buffer - scratch->buffers];
        CUstreamCaptureMode mode = gs_driver_relax();
        gs_cu.StreamWriteValue32(fixed->call->stream, (CUdeviceptr)word, number, 0);
        gs_driver_restore(mode);
        gs_scratch_give_back(scratch, fixed->buffer, number);
    }
    gs_scratch_leave(scratch);
}

static int launch(const struct gs_fixed_call *fixed, enum gs_kernel_name kernel, unsigned blocks,
                  void *work)
{
    CUlaunchConfig config = {blocks, 1, 1, GS_THREADS, 1, 1, .hStream = fixed->call->stream};
    fixed->launching(fixed->verifier->kernels[kernel], &config);
    return gs_cu.LaunchKernelEx(&config, fixed->verifier->kernels[kernel], (void *[]){work}, NULL)
               ? GS_STATUS_EXECUTION_FAILED
               : GS_STATUS_SUCCESS;
}

static struct gs_matrix matrix_of(const struct gs_call *call, enum gs_pointer pointer)
{
    struct gs_strides it = gs_strides_of(call, pointer);
    struct gs_matrix matrix = {gs_pointer_of(call, pointer), .batch_stride = it.batch_stride,
                               .row_stride = it.stride[0], .column_stride = it.stride[1],
                               .bits = (int8_t)it.bits};
    if (pointer > GS_D)
        return matrix;
    const struct gs_layout *layout = gs_layout_of(&call->problem, pointer);
    matrix.type = (int8_t)layout->type;
    matrix.indirect = layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY;
    if (layout->order > GS_ORDER_ROW) {
        matrix.order = (int8_t)layout->order, matrix.column_stride = layout->ld;
        matrix.transposed = it.axis[1] == (int)gs_contiguous_size(&call->problem, pointer);
    }
    return matrix;
}

static bool is_contiguous(const struct gs_region *region)
{
    return region->matrix.order <= GS_ORDER_ROW && region->matrix.row_stride == 1;
}

static struct gs_region turned(struct gs_region region)
{
    struct gs_matrix matrix = region.matrix;
    if (matrix.order > GS_ORDER_ROW)
        matrix.transposed = !matrix.transposed;
    else
        matrix.row_stride = region.matrix.column_stride,
        matrix.column_stride = region.matrix.row_stride;
    return (struct gs_region){matrix, region.column, region.row, region.batch};
}

struct work {
    struct gs_fixed_call *fixed;
    struct gs_tiling tiling;
    struct gs_tile tile;
    struct gs_call call;               /* the tile's */
    struct gs_region copied[GS_B + 1]; /* what the slots of A and B hold */
};

static struct gs_region region_of(const struct work *work, enum gs_pointer pointer)
{
    const int64_t *first = work->tile.first;
    struct gs_strides it = gs_strides_of(work->fixed->call, pointer);
    struct gs_matrix matrix = matrix_of(work->fixed->call, pointer);
    return (struct gs_region){matrix, first[it.axis[0]], first[it.axis[1]],
                              matrix.batch_stride || matrix.indirect ? first[GS_BATCH] : 0};
}

static bool is_output(const struct gs_call *call, enum gs_pointer pointer)
{
    return pointer == GS_D || (pointer == GS_POINTER_bias &&
                               call->problem.desc.epilogue & (GS_WITH_BGRAD | GS_WITH_INPUT_SUMS));
}

/* Into the scratch, or for an output out of it. */
static int copy(const struct work *work, enum gs_pointer pointer)
{
    const struct gs_strides strides = gs_strides_of(&work->call, pointer);
    const int *axis = strides.axis;
    const struct gs_region own = region_of(work, pointer),
                           ours = {.matrix = matrix_of(&work->call, pointer)};
    const bool out = is_output(&work->call, pointer);
    const struct gs_region from = out ? ours : own, to = out ? own : ours;
    const int64_t *size = work->tile.size, *padded = out ? size : work->tile.padded;
    /* The kernels write down the columns. */
    const bool turns = !is_contiguous(&to);
    struct gs_move move = {turns ? turned(from) : from,
                           turns ? turned(to) : to,
                           (unsigned)size[axis[turns]],
                           (unsigned)size[axis[!turns]],
                           (unsigned)padded[axis[turns]],
                           (unsigned)padded[axis[!turns]],
                           ours.matrix.batch_stride ? (unsigned)size[GS_BATCH] : 1};
    return is_contiguous(&move.from) && is_contiguous(&move.to)
               ? launch(work->fixed, GS_KERNEL_copy, gs_copy_blocks(&move), &move)
               : launch(work->fixed, GS_KERNEL_transpose, gs_transpose_blocks(&move), &move);
}

static int copy_in(struct work *work, enum gs_pointer pointer)
{
    if (pointer <= GS_B) {
        struct gs_region *held = &work->copied[pointer], wanted = region_of(work, pointer);
        if (held->matrix.base && held->row == wanted.row && held->column == wanted.column &&
            held->batch == wanted.batch)
            return GS_STATUS_SUCCESS;
        *held = wanted;
    }
    return copy(work, pointer);
}

static int take_second_step(const struct work *work)
{
    const struct gs_job *job = &work->fixed->job;
    const int64_t *first = work->tile.first, *size = work->tile.size;
    bool adds = first[GS_SIZE_K] > 0;
    struct gs_second_step step = {
        matrix_of(&work->call, GS_D),
        adds ? job->d : job->c,
        job->bias,
        {job->d, first[GS_SIZE_M], first[GS_SIZE_N], first[GS_BATCH]},
        job->alpha,
        adds ? (struct gs_factor){.value = {1}} : job->beta,
        (unsigned)size[GS_SIZE_M],
        (unsigned)size[GS_SIZE_N],
        (unsigned)size[GS_BATCH],
        job->activation,
    };
    return launch(work->fixed, GS_KERNEL_second_step, gs_second_step_blocks(&step), &step);
}

static int multiply(struct work *work, uintptr_t scratch)
{
    const struct gs_recipe *recipe = work->fixed->recipe;
    struct gs_call *call = &work->call;
    _Alignas(16) struct gs_scalar alpha = call->alpha, beta = call->beta;
    if (work->tiling.second_step)
        call->pointers.alpha = alpha.bytes, call->pointers.beta = beta.bytes;
    call->algo = gs_recipe_algorithm(recipe, &work->tiling, work->tile.corner)->algo;
    call->variant.workspace_bytes = gs_own_workspace(work->fixed->call);
    if (recipe->workspace_bytes) {
        call->pointers.workspace = (const void *)(scratch + (uintptr_t)recipe->slots_bytes);
        call->variant.workspace_bytes = recipe->workspace_bytes;
    } else if (call->variant.workspace_bytes == 0) {
        call->pointers.workspace = NULL;
    }
    int status = gs_invoke(work->fixed->cublas, call);
    call->pointers.alpha = call->pointers.beta = NULL;
    return status;
}

static int make_tile(struct work *work, uintptr_t scratch)
{
    const unsigned copied = work->tile.copied;
    int status = GS_STATUS_SUCCESS;
    gs_tile_call(&work->tiling, &work->tile, scratch, &work->call);
    GS_EACH_OF (pointer, copied)
        if (!status && !is_output(&work->call, pointer))
            status = copy_in(work, pointer);
    if (!status)
        status = multiply(work, scratch);
    work->fixed->has_written |= !status;
    GS_EACH_OF (pointer, copied)
        if (!status && is_output(&work->call, pointer))
            status = work->tiling.second_step ? take_second_step(work) : copy(work, pointer);
    return status;
}

int gs_fixed_run(struct gs_fixed_call *fixed)
{
    struct work work = {.fixed = fixed};
    int64_t first[GS_AXES + 1] = {0};
    int status;
    gs_workaround_tile(&fixed->recipe->workaround, fixed->call, fixed->recipe->compute_capability,
                       &work.tiling);
    do {
        work.tile = gs_tile_at(&work.tiling, first);
        status = make_tile(&work, fixed->buffer ? fixed->buffer->address : 0);
    } while (!status && gs_tile_next(&work.tiling, first));
    if (fixed->buffer)
        give_back(fixed);
    return status;
}
