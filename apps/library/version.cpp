#include "apps/library/version.h"

namespace ovtrim {

const char* version() { return OVTRIM_VERSION; }

}  // namespace ovtrim
