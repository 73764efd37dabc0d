#include "shim/trace/pace.h"

#include "core/trace/print.h"
#include "shim/base/host.h"
#include "shim/output/output.h"

enum { LINES_PER_RUN_TIME = 200 };

struct gs_pace gs_pace;
static struct gs_pace written;

bool gs_pace_is_due(void)
{
    uint64_t now = gs_session_time(gs_now());
    return gs_session.exiting || now - written.time >= now / LINES_PER_RUN_TIME;
}

void gs_pace_add_line(void)
{
    /* A call's counts may come a round after its end has shown. These two grow by themselves. */
    struct gs_pace news = gs_pace;
    news.time = written.time, news.cpu_ns = written.cpu_ns;
    if (memcmp(&news, &written, sizeof news) == 0 || !gs_pace.launches || gs_output_fullness() >= 1)
        return;
    gs_pace.time = gs_session_time(gs_now());
    char line[1024], *at = GS_PUT(line, GS_LINE_START(pace));
#define PUT(name) at = GS_PUT_KEY(at, #name, gs_pace.name);
    GS_PACE_COUNTERS(PUT)
    gs_output_add_text(GS_RECORD_pace, line, GS_PUT(at, "}\n"));
    written = gs_pace;
}

void gs_pace_forget(void)
{
    gs_pace = written = (struct gs_pace){0};
}
