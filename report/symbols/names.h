/* Function names as people write them. */
#pragma once

/* Demangled and qualified, without return type, parameters or a compiler's suffix. */
const char *name_from_symbol(const char *symbol);

/* With "<…>" for template arguments, and without anonymous namespaces or the parameters of
 * enclosing functions. */
const char *name_abridged(const char *name);

/* Without scopes and template arguments. */
const char *name_unqualified(const char *name);
