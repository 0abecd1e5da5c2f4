#define gettext(text) (text)
