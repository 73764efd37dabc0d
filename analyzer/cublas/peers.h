/* A problem's calls that ran alike, by GPU, so that GPUs can be compared. */
#ifndef GS_ANALYZER_CUBLAS_PEERS_H
#define GS_ANALYZER_CUBLAS_PEERS_H

#include "analyzer/model/findings.h"

/* What one GPU did of the calls that are alike. */
struct gs_peer {
    const struct gs_series *first;
    struct gs_totals totals;
    uint64_t median_ns;
    struct gs_blame *series;
    struct gs_peer *next;
};

struct gs_peer_group {
    struct gs_peer *members;
    size_t count;
    bool by_events;
    struct gs_peer_group *next;
};

/* A problem's groups. All zeros has none. */
struct gs_peer_groups {
    struct gs_peer_group *list;
    struct gs_map by_key;
};

/* Whether it ran calls of one shape on a known GPU. The rest need that. */
bool gs_can_have_peers(const struct gs_series *series);

/* Equal for a problem's series with one GPU model, library version, variant and arithmetic. */
struct gs_key gs_likeness(const struct gs_series *series);

void gs_peer_groups_add(struct gs_peer_groups *groups, struct gs_key key,
                        const struct gs_series *series);
void gs_peer_groups_clear(struct gs_peer_groups *groups);

/* "GPU 3 of node7" */
const char *gs_gpu_text(struct gs_pool *pool, const struct gs_series *series);

#endif
