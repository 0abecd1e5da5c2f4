#include <inline/define.h>
#if defined(__FAST_PATH) && !defined(_INLINE_CTYPE_H)
#define _INLINE_CTYPE_H

/* Every locale here classifies bytes as ASCII does. musl has macros for the other classes. */
__FAST_PATH int isalnum(int __c) { return isalpha(__c) | isdigit(__c); }
__FAST_PATH int isblank(int __c) { return __c == ' ' || __c == '\t'; }
__FAST_PATH int iscntrl(int __c) { return (unsigned)__c < 0x20 || __c == 0x7f; }
__FAST_PATH int ispunct(int __c) { return isgraph(__c) && !isalnum(__c); }
__FAST_PATH int isxdigit(int __c) { return isdigit(__c) || ((unsigned)__c | 32) - 'a' < 6; }
__FAST_PATH int tolower(int __c) { return isupper(__c) ? __c | 32 : __c; }
__FAST_PATH int toupper(int __c) { return islower(__c) ? __c & 0x5f : __c; }

#endif
