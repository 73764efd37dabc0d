#include <stdlib.h>

#include "core/call/label.h"
#include "core/trace/trace.h"
#include "tests/core/problems.h"
#include "tests/support/cmocka.h"

/* A default, a small number that may have a name, or any value of the attribute's type. */
static int64_t random_value(const struct gs_field *field, uint64_t *seed)
{
    uint64_t choice = next_random(seed) % 3, raw = next_random(seed);
    if (choice == 0)
        return field->fallback;
    if (field->set == GS_SET_FLAG || field->set == GS_SET_POINTER)
        return (int64_t)(raw & 1);
    if (field->set == GS_SET_FLOAT)
        return (int64_t)(raw & 0xbfffffff); /* a NaN loses its payload */
    return choice == 1 ? (int64_t)(raw % 80) : gs_field_load(field, &raw);
}

static void randomize(const struct gs_fields *fields, const void *values, uint64_t *seed)
{
    for (size_t i = 0; i < fields->count; i++)
        ((int64_t *)values)[i] = random_value(&fields->field[i], seed);
}

/* Frees the line, and gives what its reader gets. */
static json_t *parsed(char *line)
{
    json_t *object = json_loads(line, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(object);
    free(line);
    return object;
}

TEST(random_problems_survive_json)
{
    uint64_t seed = 2;
    for (int round = 0; round < 5 * GS_API_COUNT; round++) {
        struct gs_group groups[3];
        struct gs_problem problem = {.api = round % GS_API_COUNT, .groups = groups}, read;
        for (const struct gs_section *section = gs_problem_sections;
             section < gs_problem_sections + GS_PROBLEM_SECTIONS; section++)
            randomize(section->fields, gs_section_values(section, &problem), &seed);
        if (gs_apis[problem.api].traits & GS_TRAIT_GROUPED)
            problem.group_count = (int64_t)(next_random(&seed) % (GS_COUNT(groups) + 1));
        for (int64_t i = 0; i < problem.group_count; i++)
            randomize(&gs_group_fields, &groups[i], &seed);

        json_t *object = parsed(gs_problem_line(1, &problem));
        assert_null(gs_problem_from_json(object, &read));
        assert_true(gs_problem_equal(&problem, &read));

        char id[GS_ID_SIZE];
        struct gs_label label;
        gs_problem_id(&read, id);
        assert_string_equal(json_string_value(json_object_get(object, "id")), id);
        gs_problem_label(&read, &label);
        assert_ptr_equal(strstr(label.whole, gs_apis[problem.api].name), label.whole);
        free((void *)read.groups);
        json_decref(object);
    }
}

TEST(random_variants_survive_json)
{
    uint64_t seed = 3;
    for (int round = 0; round < 5 * GS_API_COUNT; round++) {
        struct gs_variant variant = {.library = round, .gpu = round % 8}, read;
        variant.workspace_bytes = (int64_t)(round % 3) * (1ll << 33) - 1;
        for (const struct gs_section *section = gs_variant_sections;
             section < gs_variant_sections + GS_VARIANT_SECTIONS; section++)
            randomize(section->fields, gs_section_values(section, &variant), &seed);

        json_t *object = parsed(gs_variant_line(1, 1, &variant, round % GS_API_COUNT));
        assert_null(gs_variant_from_json(object, &read));
        assert_memory_equal(&variant, &read, sizeof read);
        json_decref(object);
    }
}

static const char *bad_key_of_problem(const char *text)
{
    struct gs_problem problem;
    json_t *object = json_loads(text, 0, NULL);
    assert_non_null(object);
    const char *bad = gs_problem_from_json(object, &problem);
    free((void *)problem.groups);
    json_decref(object);
    return bad ? bad : "";
}

#define JSON(...) #__VA_ARGS__

TEST(a_bad_value_is_named_and_an_unknown_key_passed_over)
{
    // clang-format off
    static const char *const cases[][2] = {
        {JSON({"api": "cublasGemmEx", "later": 1, "desc": {"later": []}}), ""},
        {JSON({"m": 1}), "api"},
        {JSON({"api": "cublasDot"}), "api"},
        {JSON({"api": "cublasGemmEx", "desc": 3}), "desc"},
        {JSON({"api": "cublasGemmEx", "a": {"rows": 1.5}}), "rows"},
        {JSON({"api": "cublasGemmEx", "a": {"type": "CUBLAS_OP_T"}}), "type"},
        {JSON({"api": "cublasGemmEx", "groups": {}}), "groups"},
        {JSON({"api": "cublasGemmEx", "groups": [{}, {"m": null}]}), "m"},
    };
    // clang-format on
    for (size_t i = 0; i < GS_COUNT(cases); i++)
        assert_string_equal(bad_key_of_problem(cases[i][0]), cases[i][1]);
}

TEST(totals_add_up_through_json_and_a_bad_line_adds_nothing)
{
    struct gs_totals delta = {.calls = 3, .host_ns = 1ull << 40}, sum = {0};
    assert_true(gs_histogram_add(&delta.kernel_ns, 5301));
    json_t *object = parsed(gs_totals_line(GS_RECORD_totals, 1, &delta, 0, 5));
    assert_null(gs_totals_from_json(object, &sum));
    assert_null(gs_totals_from_json(object, &sum));
    json_object_set_new(object, "replayed", json_integer(-1));
    assert_string_equal(gs_totals_from_json(object, &sum), "replayed");

    assert_int_equal(sum.calls, 6);
    assert_int_equal(sum.host_ns, 1ull << 41);
    assert_int_equal(sum.kernel_ns.sum_ns, 10602);
    assert_int_equal(sum.kernel_ns.count, 2);
    assert_int_equal(gs_histogram_quantile(&sum.kernel_ns, 0.5), 5280);
    assert_int_equal(sum.event_ns.count, 0);
    json_decref(object);
    gs_totals_clear(&delta);
    gs_totals_clear(&sum);
}

TEST(numbers_that_json_lacks_survive)
{
    const double values[] = {INFINITY, -INFINITY, NAN, 0.1, -0x1p-1074};
    for (size_t i = 0; i < GS_COUNT(values); i++) {
        json_t *written = json_pack("[o]", gs_real_to_json(values[i]));
        json_t *list = parsed(json_dumps(written, 0));
        json_decref(written);
        double read;
        assert_true(gs_real_from_json(json_array_get(list, 0), &read));
        assert_true(isnan(values[i]) ? isnan(read) : read == values[i]);
        json_decref(list);
    }
}

TEST(text_that_is_not_utf8_is_kept_with_marks)
{
    json_t *valid = gs_text_to_json("caf\xc3\xa9"), *latin1 = gs_text_to_json("caf\xe9.py");
    assert_string_equal(json_string_value(valid), "caf\xc3\xa9");
    assert_string_equal(json_string_value(latin1), "caf?.py");
    json_decref(valid);
    json_decref(latin1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems_survive_json),
        cmocka_unit_test(random_variants_survive_json),
        cmocka_unit_test(a_bad_value_is_named_and_an_unknown_key_passed_over),
        cmocka_unit_test(totals_add_up_through_json_and_a_bad_line_adds_nothing),
        cmocka_unit_test(numbers_that_json_lacks_survive),
        cmocka_unit_test(text_that_is_not_utf8_is_kept_with_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
