#include "include/intprops.h"
