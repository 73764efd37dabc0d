#include "analyzer/cublas/defects.h"

static bool in_same_line(int version, int other)
{
    return version / 100 == other / 100;
}

/* A fix is not monotonic in the version: a patch of an old line is ahead of newer releases. */
static bool library_has(const struct gs_defect *defect, int version)
{
    if (version == 0 || version < defect->first)
        return false;
    if (!defect->fixed[0])
        return version / 10000 <= GS_MAX(defect->first / 10000, 12);
    for (int i = 1; i < GS_MAX_FIXES; i++)
        if (in_same_line(version, defect->fixed[i]) && version >= defect->fixed[i])
            return false;
    return version < defect->fixed[0];
}

static bool gpu_has(const struct gs_defect *defect, int compute_capability)
{
    for (int i = 0; i < GS_MAX_GPUS && defect->gpus[i]; i++)
        if (defect->gpus[i] == compute_capability || defect->gpus[i] == compute_capability / 10)
            return true;
    return !defect->gpus[0];
}

enum gs_fit gs_defect_fit(const struct gs_defect *defect, const struct gs_call *call,
                          struct gs_platform platform)
{
    if (!library_has(defect, platform.version) || !gpu_has(defect, platform.compute_capability) ||
        gs_apis[call->problem.api].kind == GS_KIND_HANDLE || call->problem.modes.folded ||
        !gs_problem_is_understood(&call->problem))
        return GS_FIT_NO;
    return defect->fits(call);
}

const struct gs_defect *gs_defect_find(enum gs_harm harm, const struct gs_call *call,
                                       struct gs_platform platform)
{
    const struct gs_defect *best = NULL;
    enum gs_fit best_fit = GS_FIT_NO;
    for (const struct gs_defect *defect = gs_defects; defect < gs_defects + gs_defect_count;
         defect++) {
        enum gs_fit fit = defect->harm == harm ? gs_defect_fit(defect, call, platform) : GS_FIT_NO;
        if (fit > best_fit) {
            best = defect;
            best_fit = fit;
        }
    }
    return best;
}

const char *gs_defect_cause(struct gs_pool *pool, const struct gs_defect *defect,
                            struct gs_platform platform)
{
    return gs_format(pool, "cuBLAS %s has the known defect %s (%s). Trigger: %s. Effect: %s.",
                     gs_version_text(platform.version).text, defect->name, defect->source,
                     defect->trigger, defect->effect);
}

const char *gs_defect_fix(struct gs_pool *pool, const struct gs_defect *defect,
                          struct gs_platform platform)
{
    if (!defect->fixed[0])
        return "No release is known to fix it; try the newest cuBLAS.";
    const char *patch = "", *toolkit = gs_toolkit_of(defect->fixed[0]);
    for (int i = 1; i < GS_MAX_FIXES; i++)
        if (in_same_line(platform.version, defect->fixed[i]))
            patch = gs_format(pool, ", or the patch release %s",
                              gs_version_text(defect->fixed[i]).text);
    return gs_format(pool, "It is fixed in cuBLAS %s%s%s: upgrade.",
                     gs_version_text(defect->fixed[0]).text,
                     toolkit ? gs_format(pool, " (CUDA %s)", toolkit) : "", patch);
}
