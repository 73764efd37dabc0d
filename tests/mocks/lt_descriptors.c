/* The mock libcublasLt's descriptors: each is its table's attributes, packed in order. */
#include <stdlib.h>

#include "core/cublas/fields.h"
#include "cublas.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

struct kind {
    const struct gs_fields *fields;
    size_t size;
};

/* NULL for an attribute that is unknown, or past the end of an older toolkit's struct. */
static char *find(struct kind kind, const void *descriptor, int attribute, size_t *size)
{
    size_t offset = 0;
    for (size_t i = 0; descriptor && i < kind.fields->count; i++) {
        *size = (size_t)kind.fields->field[i].size;
        if (kind.fields->field[i].attribute == attribute)
            return offset + *size <= kind.size ? (char *)descriptor + offset : NULL;
        offset += *size;
    }
    return NULL;
}

static cublasStatus_t set(struct kind kind, void *descriptor, int attribute, const void *buffer,
                          size_t given)
{
    size_t size;
    char *place = find(kind, descriptor, attribute, &size);
    /* As if this release were newer than the shim's tables. */
    if (attribute == MOCK_NEW_ATTRIBUTE)
        return CUBLAS_STATUS_SUCCESS;
    if (!place || given != size)
        return CUBLAS_STATUS_INVALID_VALUE;
    memcpy(place, buffer, size);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t get(struct kind kind, const void *descriptor, int attribute, void *buffer,
                          size_t room, size_t *written)
{
    size_t size;
    const char *place = find(kind, descriptor, attribute, &size);
    if (!place || (room && room != size))
        return CUBLAS_STATUS_INVALID_VALUE;
    if (room)
        memcpy(buffer, place, size);
    if (written)
        *written = size;
    return CUBLAS_STATUS_SUCCESS;
}

/* `values` is the struct of the kind's table. */
static cublasStatus_t init(struct kind kind, void *descriptor, const void *values)
{
    if (!descriptor)
        return CUBLAS_STATUS_ALLOC_FAILED;
    char *place = memset(descriptor, 0, kind.size), *end = place + kind.size;
    for (size_t i = 0; i < kind.fields->count; i++) {
        int size = kind.fields->field[i].size;
        if (size > end - place)
            break;
        place = mempcpy(place, (const int64_t *)values + i, (size_t)size);
    }
    return CUBLAS_STATUS_SUCCESS;
}

#define ACCESSORS(stem, table, constness, Type, Attribute)                                       \
    static const struct kind table = {&gs_##table##_fields, sizeof(Type)};                       \
    cublasStatus_t cublasLt##stem##SetAttribute(Type *descriptor, Attribute attribute,           \
                                                const void *buffer, size_t size)                 \
    {                                                                                            \
        return set(table, descriptor, attribute, buffer, size);                                  \
    }                                                                                            \
    cublasStatus_t cublasLt##stem##GetAttribute(constness Type *descriptor, Attribute attribute, \
                                                void *buffer, size_t size, size_t *written)      \
    {                                                                                            \
        return get(table, descriptor, attribute, buffer, size, written);                         \
    }
#define DESCRIPTOR(stem, table)                                           \
    ACCESSORS(stem, table, , cublasLt##stem##Opaque_t, Attribute_##table) \
    cublasStatus_t cublasLt##stem##Destroy(cublasLt##stem##_t descriptor) \
    {                                                                     \
        free(descriptor);                                                 \
        return CUBLAS_STATUS_SUCCESS;                                     \
    }

typedef cublasLtMatrixLayoutAttribute_t Attribute_layout;
typedef cublasLtMatmulDescAttributes_t Attribute_desc;
typedef cublasLtMatrixTransformDescAttributes_t Attribute_transform;
typedef cublasLtMatmulPreferenceAttributes_t Attribute_preference;

DESCRIPTOR(MatrixLayout, layout)
DESCRIPTOR(MatmulDesc, desc)
DESCRIPTOR(MatrixTransformDesc, transform)
DESCRIPTOR(MatmulPreference, preference)
ACCESSORS(MatmulAlgoConfig, algo, const, cublasLtMatmulAlgo_t, cublasLtMatmulAlgoConfigAttributes_t)

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t descriptor, size_t size,
                                                 cudaDataType type, uint64_t rows, uint64_t cols,
                                                 int64_t ld)
{
    struct gs_layout values = GS_DEFAULTS(GS_LAYOUT_FIELDS);
    values.type = type;
    values.rows = (int64_t)rows;
    values.cols = (int64_t)cols;
    values.ld = ld;
    return init(layout, descriptor, &values);
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t descriptor, size_t size,
                                               cublasComputeType_t compute, cudaDataType_t scale)
{
    struct gs_desc values = GS_DEFAULTS(GS_DESC_FIELDS);
    values.compute_type = compute;
    values.scale_type = scale;
    return init(desc, descriptor, &values);
}

cublasStatus_t cublasLtMatrixTransformDescInit_internal(cublasLtMatrixTransformDesc_t descriptor,
                                                        size_t size, cudaDataType scale)
{
    struct gs_transform values = GS_DEFAULTS(GS_TRANSFORM_FIELDS);
    values.scale_type = scale;
    return init(transform, descriptor, &values);
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t descriptor,
                                                     size_t size)
{
    return init(preference, descriptor, &(struct gs_preference)GS_DEFAULTS(GS_PREFERENCE_FIELDS));
}

cublasStatus_t cublasLtMatmulAlgoInit(cublasLtHandle_t handle, cublasComputeType_t compute,
                                      cudaDataType_t scale, cudaDataType_t a, cudaDataType_t b,
                                      cudaDataType_t c, cudaDataType_t d, int id,
                                      cublasLtMatmulAlgo_t *descriptor)
{
    struct gs_algo values = GS_DEFAULTS(GS_ALGO_FIELDS);
    values.id = id;
    return init(algo, descriptor, &values);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *made, cudaDataType type,
                                          uint64_t rows, uint64_t cols, int64_t ld)
{
    return cublasLtMatrixLayoutInit(*made = malloc(sizeof **made), type, rows, cols, ld);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *made, cublasComputeType_t compute,
                                        cudaDataType_t scale)
{
    return cublasLtMatmulDescInit(*made = malloc(sizeof **made), compute, scale);
}

cublasStatus_t cublasLtMatrixTransformDescCreate(cublasLtMatrixTransformDesc_t *made,
                                                 cudaDataType scale)
{
    return cublasLtMatrixTransformDescInit(*made = malloc(sizeof **made), scale);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *made)
{
    return cublasLtMatmulPreferenceInit(*made = malloc(sizeof **made));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
