#include <posix/flexmember.h>
