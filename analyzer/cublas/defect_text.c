#include "analyzer/cublas/defect_text.h"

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
        if (gs_in_same_line(platform.version, defect->fixed[i]))
            patch = gs_format(pool, ", or the patch release %s",
                              gs_version_text(defect->fixed[i]).text);
    return gs_format(pool, "It is fixed in cuBLAS %s%s%s: upgrade.",
                     gs_version_text(defect->fixed[0]).text,
                     toolkit ? gs_format(pool, " (CUDA %s)", toolkit) : "", patch);
}
