// Progress and errors, on stderr. Colour appears only on a terminal.
#pragma once

#include <string_view>

namespace ovtrim::log {

enum class Level { debug, info, warning, error };

// Hides what is below it. The default is info.
void set_level(Level level);

void debug(std::string_view message);
void info(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);

}  // namespace ovtrim::log
