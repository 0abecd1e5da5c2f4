#include <stdlib.h>
#include "engine.h"

JSValue system_calls(JSContext *ctx);
