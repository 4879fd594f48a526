#pragma once

namespace ovtrim {

// The project's, from CMake.
const char* version();

}  // namespace ovtrim
