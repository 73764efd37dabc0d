#include "core/cublas/enums.h"

#define VALUE_ROW(set, prefix, name, number) {#prefix #name, GS_SET_##set, number},
#define TYPE_ROW(name, number, ...) {"CUDA_" #name, GS_SET_TYPE, number},

static const struct {
    const char *name;
    enum gs_set set;
    int value;
} names[] = {GS_ENUM_VALUES(VALUE_ROW) GS_TYPES(TYPE_ROW)};

const char *gs_enum_name(enum gs_set set, int64_t value)
{
    for (size_t i = 0; i < GS_COUNT(names); i++)
        if (names[i].set == set && names[i].value == value)
            return names[i].name;
    return NULL;
}

bool gs_enum_parse(enum gs_set set, const char *name, int64_t *value)
{
    for (size_t i = 0; i < GS_COUNT(names); i++) {
        if (names[i].set == set && strcmp(names[i].name, name) == 0) {
            *value = names[i].value;
            return true;
        }
    }
    return false;
}

bool gs_enum_parse_ending(enum gs_set set, const char *ending, int64_t *value)
{
    size_t length = strlen(ending);
    for (size_t i = 0; i < GS_COUNT(names); i++) {
        size_t whole = names[i].set == set ? strlen(names[i].name) : 0;
        if (whole > length && names[i].name[whole - length - 1] == '_' &&
            strcmp(names[i].name + whole - length, ending) == 0) {
            *value = names[i].value;
            return true;
        }
    }
    return false;
}

const char *gs_type_label(int64_t type)
{
#define LABEL_ROW(name, number, label, ...) [number] = label,
    static const char *const labels[] = {GS_TYPES(LABEL_ROW)};
    return type >= 0 && type < (int64_t)GS_COUNT(labels) ? labels[type] : NULL;
}

const char *gs_scalar_c_type(int64_t type)
{
    static const char *const types[] = {
        [GS_R_32F] = "float",         [GS_R_64F] = "double",          [GS_R_16F] = "__half",
        [GS_C_32F] = "cuComplex",     [GS_C_64F] = "cuDoubleComplex", [GS_R_32I] = "int32_t",
        [GS_R_16BF] = "__nv_bfloat16"};
    return (uint64_t)type < GS_COUNT(types) && types[type] ? types[type]
                                                           : "value of the scale type";
}
