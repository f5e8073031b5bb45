/* What the programs of this folder add to the generator. */
#ifndef HONE_COMPAT_H
#define HONE_COMPAT_H

#include "gen/host.h"

extern const struct embedded_file compat_files[];

#endif
