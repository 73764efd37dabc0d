#include "analyzer/read/log_values.h"

#include <ctype.h>
#include <stdlib.h>

struct pair {
    char *key, *value;
};

/* The next space, but for those around the bars of a mask. */
static char *end_of_value(char *at)
{
    for (; *(at = strchrnul(at, ' ')); at++)
        if (at[1] != '|' && at[-1] != '|')
            break;
    return at;
}

static char *closing_bracket(char *at)
{
    for (int depth = 0; (at = strpbrk(at, "[]")); at++)
        if ((depth += *at == '[' ? 1 : -1) == 0)
            break;
    return at;
}

/* Takes the next pair off the text, without the brackets of its value. */
static bool next_pair(char **text, struct pair *pair)
{
    char *equals = strchr(*text, '=');
    if (!equals)
        return false;
    char *space = memrchr(*text, ' ', (size_t)(equals - *text));
    bool is_list = equals[1] == '[';
    char *end = is_list ? closing_bracket(equals + 1) : end_of_value(equals + 1);
    if (!end)
        return false;
    *pair = (struct pair){space ? space + 1 : *text, equals + 1 + is_list};
    *text = *end ? end + 1 : end;
    *equals = *end = '\0';
    return true;
}

/* Whether "biasPointer" is "bias_pointer". */
static bool spells(const char *key, const char *name)
{
    for (; *name; name++)
        if (*name != '_' && tolower((unsigned char)*key++) != *name)
            return false;
    return !*key;
}

/* The keys that are not their attribute's name. cuBLAS 11 and 12 misspell one. */
static const char *const aliases[][2] = {
    {"planeOffsetBytes", "plane_offset"},
    {"fastAccumulationFlag", "fast_accum"},
    {"epilgoueAuxAmaxPointer", "epilogue_aux_amax_pointer"},
    {"atomicSyncChunksDRows", "atomic_sync_num_chunks_d_rows"},
    {"atomicSyncChunksDCols", "atomic_sync_num_chunks_d_cols"},
    {"search", "search_mode"},
    {"maxWorkspaceSizeinBytes", "max_workspace_bytes"},
    {"minBytesAlignmentA", "min_alignment_a_bytes"},
    {"minBytesAlignmentB", "min_alignment_b_bytes"},
    {"minBytesAlignmentC", "min_alignment_c_bytes"},
    {"minBytesAlignmentD", "min_alignment_d_bytes"},
    {"algoId", "id"},
    {"tile", "tile_id"},
    {"stages", "stages_id"},
    {"numSplitsK", "splitk_num"},
    {"innerShape", "inner_shape_id"},
    {"clusterShape", "cluster_shape_id"},
};

/* Its index, or -1. */
static int field_of(const struct gs_fields *fields, const char *key)
{
    for (size_t i = 0; i < fields->count; i++)
        if (spells(key, fields->field[i].name))
            return (int)i;
    for (size_t alias = 0; alias < GS_COUNT(aliases); alias++)
        for (size_t i = 0; strcmp(aliases[alias][0], key) == 0 && i < fields->count; i++)
            if (strcmp(aliases[alias][1], fields->field[i].name) == 0)
                return (int)i;
    return -1;
}

/* Names whose numbers traces hold without a name. The build lists the algorithms' from cublasLt.h.
 */
static const struct {
    const char *name;
    int64_t value;
} plain_names[] = {
    {"MANTISSA_CONTROL_DYNAMIC", 0},    {"MANTISSA_CONTROL_FIXED", 1},
    {"SPECIAL_VALUES_SUPPORT_NONE", 0}, {"SPECIAL_VALUES_SUPPORT_INFINITY", 1},
    {"SPECIAL_VALUES_SUPPORT_NAN", 2},
#include "algorithm_names.inc"
};

static bool parse_word(enum gs_set set, const char *word, int64_t *value)
{
    char *end;
    *value = (int64_t)strtoull(word, &end, 0);
    if (end > word && !*end)
        return true;
    for (size_t i = 0; set == GS_SET_NUMBER && i < GS_COUNT(plain_names); i++) {
        if (strcmp(plain_names[i].name, word) == 0) {
            *value = plain_names[i].value;
            return true;
        }
    }
    /* A mask of epilogues is a plain number to us. */
    return gs_enum_parse_ending(set == GS_SET_NUMBER ? GS_SET_EPILOGUE : set, word, value);
}

static bool parse_value(enum gs_set set, char *text, int64_t *value)
{
    *value = 0;
    if (set == GS_SET_FLOAT) {
        float real = strtof(text, NULL);
        uint32_t bits;
        memcpy(&bits, &real, sizeof bits);
        *value = bits;
        return true;
    }
    int64_t part = 0;
    bool valid = false;
    for (char *rest, *word = strtok_r(text, " |", &rest); word;
         word = strtok_r(NULL, " |", &rest)) {
        if (!(valid = parse_word(set, word, &part)))
            break;
        *value |= part;
    }
    return valid;
}

/* An attribute that is newer than gemmscope has no number in a log, so it takes the last bit. */
static const char *read_fields(char *text, const struct gs_fields *fields, void *values,
                               struct gs_logged_call *call)
{
    for (struct pair pair; next_pair(&text, &pair);) {
        int field = field_of(fields, pair.key);
        if (field >= 0) {
            int64_t value;
            if (parse_value(fields->field[field].set, pair.value, &value))
                ((int64_t *)values)[field] = value;
            else if (fields != &gs_preference_fields) /* which is no part of the problem */
                return pair.key;
        } else if (fields == &gs_desc_fields && strcmp(pair.key, "emulationDesc") == 0) {
            call->problem.desc.emulation_descriptor = true;
            const char *bad =
                read_fields(pair.value, &gs_emulation_fields, &call->problem.emulation, call);
            if (bad)
                return bad;
        } else if ((field = field_of(fields, "unknownAttributes")) >= 0) {
            ((int64_t *)values)[field] |= INT64_MIN;
        }
    }
    return NULL;
}

static int64_t alignment_of(uint64_t address)
{
    return gs_alignment_of((const void *)(uintptr_t)address);
}

/* "?" stands for a beta on the device, and a complex one has two numbers. */
static void read_beta(const char *text, struct gs_logged_call *call)
{
    for (int part = 0; part < 2; part++) {
        char *end;
        text += strspn(text, "({, ");
        call->beta[part] = strtod(text, &end);
        call->beta_known |= end > text;
        text = end;
    }
}

/* What the shim derives from the arguments. `addresses` are those of A to D. */
static void finish(struct gs_logged_call *call, const uint64_t addresses[4])
{
    struct gs_problem *problem = &call->problem;
    struct gs_alignments *alignment = &call->variant.alignment;
    enum gs_api_kind kind = gs_apis[problem->api].kind;
#define TAKE_POINTER(name)                                                  \
    alignment->name = alignment_of((uint64_t)problem->desc.name##_pointer); \
    problem->desc.name##_pointer = problem->desc.name##_pointer != 0;
    GS_DESC_POINTERS(TAKE_POINTER)
    alignment->a = alignment_of(addresses[0]);
    alignment->b = alignment_of(addresses[1]);
    alignment->c = alignment_of(addresses[2]);
    alignment->d = alignment_of(addresses[kind == GS_KIND_TRANSFORM ? 2 : 3]);
    if (kind == GS_KIND_TRANSFORM)
        problem->d = problem->c;
    else if (problem->c.type == GS_TYPE_UNSET)
        problem->c = problem->d;
    if (kind == GS_KIND_QUERY) {
        call->variant.workspace_bytes = call->variant.preference.max_workspace_bytes;
        return;
    }

    int64_t mode = problem->desc.pointer_mode;
    bool beta_on_device = mode == GS_POINTER_MODE_DEVICE || mode == GS_POINTER_MODE_DEVICE_VECTOR;
    /* The log has no address of a scalar, and a replay needs one. */
    alignment->alpha = mode == GS_POINTER_MODE_HOST ? 0 : GS_MAX_ALIGNMENT;
    alignment->beta = beta_on_device ? GS_MAX_ALIGNMENT : 0;
    /* Nor has it a transform's beta, which can only be zero when there is no B. */
    if (mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO ||
        (kind == GS_KIND_TRANSFORM && !addresses[1])) {
        call->beta[0] = call->beta[1] = 0;
        call->beta_known = true;
    }
    call->beta_known &= !beta_on_device;
    problem->modes.beta_is_zero = call->beta_known && call->beta[0] == 0 && call->beta[1] == 0;
    problem->modes.in_place = kind == GS_KIND_PRODUCT && addresses[2] == addresses[3];
}

const char *gs_log_describe(char *text, int api, struct gs_logged_call *call)
{
    *call = (struct gs_logged_call){gs_default_call.problem, gs_default_call.variant, {0}, false};
    struct gs_problem *problem = &call->problem;
    struct gs_variant *variant = &call->variant;
    problem->api = api;
    bool is_transform = gs_apis[api].kind == GS_KIND_TRANSFORM;
    struct {
        const char *key;
        const struct gs_fields *fields;
        void *values;
        bool needed;
    } lists[] = {
        {"Adesc", &gs_layout_fields, &problem->a, true},
        {"Bdesc", &gs_layout_fields, &problem->b, true},
        {"Cdesc", &gs_layout_fields, &problem->c, true},
        {"Ddesc", &gs_layout_fields, &problem->d, !is_transform},
        {is_transform ? "transformDesc" : "computeDesc", &gs_desc_fields, &problem->desc, true},
        {"preference", &gs_preference_fields, &variant->preference, false},
    };
    uint64_t addresses[4] = {0};
    bool needs_beta = gs_apis[api].kind == GS_KIND_PRODUCT;
    for (struct pair pair; next_pair(&text, &pair);) {
        const char *bad = NULL;
        for (size_t i = 0; i < GS_COUNT(lists); i++) {
            if (strcmp(pair.key, lists[i].key) == 0) {
                bad = read_fields(pair.value, lists[i].fields, lists[i].values, call);
                lists[i].needed = false;
            }
        }
        if (bad)
            return bad;
        needs_beta &= strcmp(pair.key, "beta") != 0;
        if (*pair.key >= 'A' && *pair.key <= 'D' && !pair.key[1])
            addresses[*pair.key - 'A'] = strtoull(pair.value, NULL, 16);
        else if (strcmp(pair.key, "workSpace") == 0)
            variant->alignment.workspace = alignment_of(strtoull(pair.value, NULL, 16));
        else if (strcmp(pair.key, "workSpaceSizeInBytes") == 0)
            variant->workspace_bytes = (int64_t)strtoull(pair.value, NULL, 10);
        else if (strcmp(pair.key, "beta") == 0)
            read_beta(pair.value, call);
        /* A tile that is newer than our header leaves the choice to the heuristics. */
        else if (strcmp(pair.key, "algo") == 0 &&
                 read_fields(pair.value, &gs_algo_fields, &variant->algo, call))
            variant->algo = gs_default_call.variant.algo;
    }
    for (size_t i = 0; i < GS_COUNT(lists); i++)
        if (lists[i].needed)
            return lists[i].key;
    finish(call, addresses);
    return needs_beta ? "beta" : NULL;
}
