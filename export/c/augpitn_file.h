/* How the library's own files read a model.bin. Its layout is in augpitn_constants.h. */
#ifndef AUGPITN_FILE_H
#define AUGPITN_FILE_H

#include "augpitn.h"

static inline const void *augpitn_section(const uint32_t *file, enum augpitn_field section)
{
    return file + file[section];
}

/* What the header's checksum should be. */
uint32_t augpitn_file_checksum(const uint32_t *file);

#endif
