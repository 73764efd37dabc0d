#include "analyzer/refusals/requirements.h"

static const struct gs_requirement {
    enum gs_set set;
    int value, compute_capability, version;
    const char *name, *gpus;
} requirements[] = {
    {GS_SET_TYPE, GS_R_16BF, 80, GS_LIBRARY_VERSION(11, 0, 0), "BF16", "Ampere"},
    {GS_SET_TYPE, GS_C_16BF, 80, GS_LIBRARY_VERSION(11, 0, 0), "BF16", "Ampere"},
    {GS_SET_TYPE, GS_R_8I, 61, 0, "INT8", "Pascal"},
    {GS_SET_TYPE, GS_R_8F_E4M3, 89, GS_LIBRARY_VERSION(11, 11, 3), "FP8", "Ada or Hopper"},
    {GS_SET_TYPE, GS_R_8F_E5M2, 89, GS_LIBRARY_VERSION(11, 11, 3), "FP8", "Ada or Hopper"},
    {GS_SET_TYPE, GS_R_4F_E2M1, 100, GS_LIBRARY_VERSION(12, 8, 3), "FP4", "Blackwell"},
    {GS_SET_COMPUTE, GS_COMPUTE_32F_EMULATED_16BFX9, 0, GS_LIBRARY_VERSION(12, 9, 0),
     "BF16x9 emulation", NULL},
    {GS_SET_COMPUTE, GS_COMPUTE_64F_EMULATED_FIXEDPOINT, 0, GS_LIBRARY_VERSION(13, 1, 0),
     "FP64 emulation", NULL},
};

static bool gpu_lacks(const struct gs_diagnosis *diagnosis,
                      const struct gs_requirement *requirement)
{
    int has = diagnosis->platform.compute_capability;
    return has > 0 && has < requirement->compute_capability;
}

const struct gs_requirement *gs_unmet(const struct gs_diagnosis *diagnosis, enum gs_set set,
                                      int64_t value)
{
    /* Ada got its FP8 kernels later than Hopper. */
    static const struct gs_requirement ada = {GS_SET_TYPE,  0,    89, GS_LIBRARY_VERSION(12, 1, 3),
                                              "FP8 on Ada", "Ada"};
    static const struct gs_requirement geforce = {
        GS_SET_TYPE, 0, 120, GS_LIBRARY_VERSION(12, 8, 4), "FP4 on this GPU", "Blackwell"};
    for (size_t i = 0; i < GS_COUNT(requirements); i++) {
        const struct gs_requirement *row = &requirements[i];
        if (row->set != set || row->value != value)
            continue;
        if (row->compute_capability == 89 && diagnosis->platform.compute_capability == 89)
            row = &ada;
        if (row->compute_capability == 100 && diagnosis->platform.compute_capability / 10 == 12)
            row = &geforce;
        return gpu_lacks(diagnosis, row) || gs_is_before(diagnosis, row->version) ? row : NULL;
    }
    return NULL;
}

const char *gs_doubt_about_gpu(const struct gs_call *call, struct gs_platform platform,
                               struct gs_pool *pool)
{
    for (size_t i = 0; i < GS_COUNT(requirements) && !platform.compute_capability; i++) {
        const struct gs_requirement *need = &requirements[i];
        if (need->set == GS_SET_TYPE && need->value == call->problem.a.type)
            return gs_format(pool,
                             "The GPU is not known. If it is below compute capability %.1f (%s), "
                             "the cause is that it has no %s.",
                             need->compute_capability / 10.0, need->gpus, need->name);
    }
    return NULL;
}

void gs_report_unmet(struct gs_diagnosis *diagnosis, const struct gs_requirement *need,
                     enum gs_effect effect, const char *instead)
{
    struct gs_platform has = diagnosis->platform;
    const char *least = gs_format(diagnosis->pool, "cuBLAS %s (CUDA %s) or later",
                                  gs_version_text(need->version).text,
                                  need->version ? gs_toolkit_of(need->version) : "");
    if (need->compute_capability)
        least = gs_format(diagnosis->pool, "compute capability %.1f (%s) or later%s%s",
                          need->compute_capability / 10.0, need->gpus,
                          need->version ? ", and " : "", need->version ? least : "");
    if (gpu_lacks(diagnosis, need))
        gs_fault(diagnosis, "gpu", effect,
                 "This GPU, of compute capability %.1f, has no %s. That needs %s.\nUse such a GPU. "
                 "On this one: %s",
                 has.compute_capability / 10.0, need->name, least, instead);
    else
        gs_fault(diagnosis, "library", effect,
                 "cuBLAS %s has no %s. That needs %s.\nUpgrade cuBLAS. With this one: %s",
                 gs_version_text(has.version).text, need->name, least, instead);
}
