/* Finds the function through which PyTorch's backward() and grad() start a pass. */
#pragma once

#include "modules/modules.h"

/* The real Engine::execute, and the most words that its arguments take. */
extern void *autograd_execute;
enum { AUTOGRAD_EXECUTE_WORDS = 9 };

/* The name spells out the parameters, so a PyTorch that has others is left alone. */
bool autograd_is_execute(const char *name);

/* Whether a slot that leads to this definition may lead to hook_backward. These need the lock. */
bool autograd_attach(void *execute);
void autograd_forget(const struct module *module);
