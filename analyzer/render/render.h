/* The formats of the report. Each is a row here and a function gs_render_<name> in this folder. */
#ifndef GS_ANALYZER_RENDER_RENDER_H
#define GS_ANALYZER_RENDER_RENDER_H

#include "analyzer/report/summary.h"

#define GS_FORMATS(X) \
    X(text)           \
    X(json)           \
    X(csv)            \
    X(html)

/* `all` asks for the rows and findings that a format leaves out to stay short. */
typedef void gs_renderer(FILE *out, const struct gs_summary *summary, bool all);

#define GS_RENDERER_DECLARATION(name) gs_renderer gs_render_##name;
GS_FORMATS(GS_RENDERER_DECLARATION)

#endif
