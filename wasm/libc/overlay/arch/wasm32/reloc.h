/* There is no dynamic linker, but musl's dlopen, which says so, includes this. */
