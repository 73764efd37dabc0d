#include "analyzer/repro/parts.h"

void gs_statement(struct gs_program *program, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = gs_vformat(&program->pool, format, arguments);
    va_end(arguments);
    if (*text == '\n')
        fputc(*text++, program->out);
    for (int indent = *text ? 4 : 0;; indent = 10) {
        int room = GS_COLUMNS - indent, length = (int)strnlen(text, (size_t)room + 1);
        const char *comma = length > room ? memrchr(text, ',', (size_t)room) : NULL;
        if (!comma) {
            fprintf(program->out, "%*s%s\n", indent, "", text);
            return;
        }
        fprintf(program->out, "%*s%.*s,\n", indent, "", (int)(comma - text), text);
        text = comma + 1 + (comma[1] == ' ');
    }
}

const char *gs_program_real(struct gs_program *program, double value)
{
    if (!isfinite(value))
        return isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY";
    return gs_format(&program->pool, "%.*g", (float)value == value ? 9 : 17, value);
}
