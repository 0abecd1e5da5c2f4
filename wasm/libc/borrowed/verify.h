#include "include/verify.h"
