/* Contents for the engine in `name.v. Written by thresyn `thresyn.

   `{name}_load(&engine, `{function}()) gives them to it. */

#ifndef `{FUNCTION}_H
#define `{FUNCTION}_H

#include "`name.h"

#if `{NAME}_BUILD != `build
#error "These contents are for another export of `name. Export them again for this one."
#endif

`body

#endif
