#include "apps/ovtrim/cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>

#include "apps/ovtrim/cli/suggest.h"

namespace ovtrim::cli {
namespace {

std::vector<std::string> long_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

void declare(CLI::App& app, const Option& option) {
  if (option.arity == Option::kSwitch) {
    app.add_flag(option.names)->description(option.help)->group(option.group);
    return;
  }
  CLI::Option* added = app.add_option(option.names)->description(option.help)->group(option.group);
  added->required(option.is_required)->option_text(option.value_name + (option.arity == Option::kList ? "..." : ""));
  // Lists do not use allow_extra_args(), under which CLI11 takes "[1,3]" apart at its commas.
  if (option.arity != Option::kOne) added->take_all();
  if (option.arity == Option::kList && added->get_positional()) added->expected(1, -1)->allow_extra_args();
}

// "-data_shape=X" becomes "--data-shape=X", and "-d=CPU" becomes "-dCPU".
void respell(std::string& word) {
  const size_t name_end = std::min(word.find('='), word.size());
  std::replace(word.begin(), word.begin() + static_cast<int64_t>(name_end), '_', '-');
  if (!std::isalpha(static_cast<unsigned char>(word[1]))) return;
  name_end > 2 ? word.insert(0, "-") : word.erase(name_end, 1);
}

// Refuses unknown options, and rewrites "--stat a b" as "--stat a --stat b".
std::vector<std::string> normalized(const CLI::App& app, const Options& options, std::vector<std::string> words) {
  std::vector<std::string> result;
  std::string open_list;
  bool is_past_options = false;
  for (std::string& word : words) {
    is_past_options |= word == "--";
    if (!is_past_options && word.size() > 1 && word[0] == '-') {
      if (options.takes_benchmark_app_spelling) respell(word);
      const std::string name = word.substr(0, word.find('='));
      const auto is_this_list = [&](const Option& option) {
        return option.arity == Option::kList && ("," + option.names + ",").contains("," + name + ",");
      };
      open_list = std::ranges::any_of(options.all(), is_this_list) ? name : "";
      if (name.starts_with("--") && !app.get_option_no_throw(name)) {
        throw UsageError("there is no option '" + name + "'." + suggestion(name, long_names(app)));
      }
    } else if (!is_past_options && !open_list.empty() && result.back() != open_list) {
      result.push_back(open_list);
    }
    result.push_back(std::move(word));
  }
  return result;
}

void call_setters(const CLI::App& app, Options& options) {
  for (const Option& option : options.all()) {
    const std::string name = option.names.substr(0, option.names.find(','));
    const CLI::Option& parsed = *app.get_option(name);
    for (const std::string& value : parsed.results()) {
      if (option.arity == Option::kSwitch && (value == "false" || value == "0")) continue;
      try {
        option.set(option.arity == Option::kSwitch ? "" : value);
      } catch (const Error& error) {
        throw UsageError(parsed.get_name() + ": " + error.what());
      }
      options.given.emplace_back(name.substr(name.find_first_not_of('-')), value);
    }
  }
}

}  // namespace

bool parse(const CommandEntry& command, Options& options, std::vector<std::string> words) {
  CLI::App app(command.summary, std::string("ovtrim ") + command.name);
  app.get_formatter()->column_width(32);
  app.set_help_flag("-h,--help", "Print this help");
  std::string examples = "Examples:";
  for (const std::string& example : options.examples) examples += "\n  " + example;
  app.footer(examples);
  for (const Option& option : options.all()) declare(app, option);

  words = normalized(app, options, std::move(words));
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    std::fputs(app.help().c_str(), stdout);
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  call_setters(app, options);
  return true;
}

}  // namespace ovtrim::cli
