#include "shim/places/tests.h"

#include <string.h>
#include <xxhash.h>

#include "gemmscope.h"
#include "shim/loader/variables.h"
#include "shim/output/output.h"

static json_t *expectations; /* under the output lock */

bool gs_tests_start(void)
{
    return gs_variable(GS_PYTEST_VERSION) || gs_variable(GS_PYTEST_CURRENT_TEST);
}

struct gs_test_name gs_test_now(void)
{
    const char *text = gs_variable(GS_PYTEST_CURRENT_TEST);
    if (!text || !*text)
        return (struct gs_test_name){0};
    const char *phase = strrchr(text, ' '); /* as in "test_a.py::test_b[3] (call)" */
    size_t length = phase ? (size_t)(phase - text) : strlen(text);
    return (struct gs_test_name){XXH3_64bits(text, length), text, (int)length};
}

void gs_tests_add_expectations(void)
{
    for (size_t i = 0; i < json_array_size(expectations); i++)
        gs_output_add(GS_RECORD_expected, json_incref(json_array_get(expectations, i)));
    json_array_clear(expectations);
}

void gemmscope_v1_expect(const char *test, const char *fault)
{
    if (!test || !fault)
        return;
    gs_output_lock();
    expectations = expectations ? expectations : json_array();
    json_array_append_new(expectations, json_pack("{so so}", "test", gs_text_to_json(test), "fault",
                                                  gs_text_to_json(fault)));
    if (gs_session.started)
        gs_tests_add_expectations();
    gs_output_unlock();
}
