#include "apps/ovtrim/cli/command.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "apps/ovtrim/cli/suggest.h"

namespace ovtrim::cli {

Option& Options::add(std::string names, std::string value_name, std::string help, Option::Arity arity,
                     Option::Setter set) {
  options_.push_back({std::move(names), std::move(value_name), std::move(help), arity, std::move(set), group});
  return options_.back();
}

Option& Options::flag(std::string names, bool& target, std::string help) {
  return add(std::move(names), "", std::move(help), Option::kSwitch, [&](const std::string&) { target = true; });
}

Option& Options::value(std::string names, std::string value_name, std::string& target, std::string help) {
  return add(std::move(names), std::move(value_name), std::move(help), Option::kOne,
             [&](const std::string& value) { target = value; });
}

Option& Options::number(std::string names, int& target, int least, int most, std::string help) {
  return add(std::move(names), "N", std::move(help), Option::kOne, [&target, least, most](const std::string& value) {
    const char* end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, target);
    OVTRIM_CHECK(stop == end && error == std::errc() && target >= least && target <= most,
                 "'%s' is not a whole number from %d to %d", value.c_str(), least, most);
  });
}

Option& Options::choice(std::string names, const std::vector<std::string>& choices, std::string& target,
                        std::string help) {
  std::string spelled;
  for (const std::string& choice : choices) spelled += (spelled.empty() ? "" : "|") + choice;
  return add(std::move(names), "WORD", std::move(help) + ": " + spelled, Option::kOne,
             [&target, choices, spelled](const std::string& value) {
               OVTRIM_CHECK(std::ranges::contains(choices, value), "'%s' is none of %s.%s", value.c_str(),
                            spelled.c_str(), suggestion(value, choices).c_str());
               target = value;
             });
}

Option& Options::repeatable(std::string names, std::string value_name, std::vector<std::string>& target,
                            std::string help) {
  return add(std::move(names), std::move(value_name), std::move(help), Option::kRepeatable,
             [&](const std::string& value) { target.push_back(value); });
}

Option& Options::list(std::string names, std::string value_name, std::vector<std::string>& target, std::string help) {
  Option& option = repeatable(std::move(names), std::move(value_name), target, std::move(help));
  option.arity = Option::kList;
  return option;
}

}  // namespace ovtrim::cli
