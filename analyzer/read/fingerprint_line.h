/* The lines of --fingerprint, of which there are too many to build a tree for each. */
#ifndef GS_ANALYZER_READ_FINGERPRINT_LINE_H
#define GS_ANALYZER_READ_FINGERPRINT_LINE_H

#include "analyzer/read/records.h"

/* Adds the line's call to the scope's process. False, with nothing added, unless the line is one
   sound record as the shim prints it. */
bool gs_fingerprint_read_line(struct gs_scope *scope, const char *text, size_t length);
/* For any other form of the line. */
bool gs_fingerprint_read(struct gs_scope *scope, const json_t *record);

#endif
