#include "include/idx.h"
