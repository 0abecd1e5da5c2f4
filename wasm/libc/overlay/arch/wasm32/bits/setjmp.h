typedef unsigned long long __jmp_buf[256 / 8]; /* HERMITSH_JUMP_BYTES */
