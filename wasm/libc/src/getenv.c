/* Every program asks for a dozen variables that are not set. Most entries differ from a name in their first byte. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *getenv(const char *name) {
  size_t length = __strchrnul(name, '=') - name;
  if (length == 0 || name[length] || !__environ) return 0;
  for (char **entry = __environ; *entry; entry++)
    if (**entry == *name && !strncmp(name, *entry, length) && (*entry)[length] == '=') return *entry + length + 1;
  return 0;
}
