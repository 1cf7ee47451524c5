/* Reads from standard input into a block of the exact size, so that the sanitizer sees any overrun. */
#include <stdio.h>
#include <stdlib.h>

static void *read_block(size_t count, size_t size) {
    void *block = malloc(count * size);
    if (fread(block, size, count, stdin) != count)
        exit(2);
    return block;
}
