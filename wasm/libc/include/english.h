#ifndef HERMITSH_ENGLISH_H
#define HERMITSH_ENGLISH_H

#include <stdbool.h>
#include "locale_impl.h"

/* Whether a category is that of en_US.UTF-8. The other locales differ from C only in their encoding. */
static inline bool is_english(locale_t locale, int category) { return locale->cat[category] && *locale->cat[category]->name == 'e'; }

#endif
