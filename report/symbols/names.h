/* Function names as people write them. */
#pragma once

/* Demangled and qualified, without return type, parameters or a compiler's suffix. */
const char *name_from_symbol(const char *symbol);

/* With "<…>" for each list of template arguments. */
const char *name_abridged(const char *name);

/* Without scopes and template arguments. */
const char *name_unqualified(const char *name);
