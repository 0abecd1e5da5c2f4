#define __collseq_table_lookup place_in_table
#include "locale/coll-lookup.c"
#undef __collseq_table_lookup

/* A locale without rules has no table. */
uint32_t __collseq_table_lookup(const char *table, uint32_t code) { return table ? place_in_table(table, code) : code; }
