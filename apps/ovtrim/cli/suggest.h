#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ovtrim::cli {

// " Did you mean 'trim'?" if one of the names is a slip of the finger away from `word`; otherwise "".
std::string suggestion(std::string_view word, const std::vector<std::string>& names);

}  // namespace ovtrim::cli
