/* What the shim can say by itself, when the reporter is missing: the costliest APIs. */
#pragma once

void plain_totals_print(const char *cause);
