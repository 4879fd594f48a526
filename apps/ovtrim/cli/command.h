// What a subcommand sees of the command line. The parser behind it is slow to compile, and stays in parser.cpp.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "libcore/base/error.h"

namespace ovtrim::cli {

// Ends the program with status 2, as does any Error from an option's setter. Other failures give status 1.
class UsageError : public Error {
 public:
  using Error::Error;
};

struct Option {
  // Called for each value, in order; for a switch, with "".
  using Setter = std::function<void(const std::string& value)>;
  enum Arity {
    kSwitch,
    kOne,         // --output FILE
    kRepeatable,  // --input A --input B
    kList,        // --stat A B, and repeatable too
  };

  std::string names;  // "-m,--model"; without a dash it is positional, and then also takes what follows "--"
  std::string value_name;
  std::string help;
  Arity arity = kOne;
  Setter set;
  std::string group;
  bool is_required = false;

  Option& required() {
    is_required = true;
    return *this;
  }
};

class Options {
 public:
  Option& add(std::string names, std::string value_name, std::string help, Option::Arity arity, Option::Setter set);

  Option& flag(std::string names, bool& target, std::string help);
  Option& value(std::string names, std::string value_name, std::string& target, std::string help);
  Option& number(std::string names, int& target, int least, int most, std::string help);
  Option& choice(std::string names, const std::vector<std::string>& choices, std::string& target, std::string help);
  Option& repeatable(std::string names, std::string value_name, std::vector<std::string>& target, std::string help);
  Option& list(std::string names, std::string value_name, std::vector<std::string>& target, std::string help);

  // The heading in the help of the options that follow.
  std::string group = "Options";
  // Shown at the end of the help, a command line each.
  std::vector<std::string> examples;
  // Takes "-data_shape" for "--data-shape".
  bool takes_benchmark_app_spelling = false;
  // Filled before run(): the first name of each option that the user gave, without dashes, and its values.
  std::vector<std::pair<std::string, std::string>> given;

  const std::deque<Option>& all() const { return options_; }
  std::deque<Option>& all() { return options_; }

 private:
  std::deque<Option> options_;
};

class Command {
 public:
  virtual ~Command() = default;
  // `options` outlives run().
  virtual void declare(Options& options) = 0;
  // Results go to stdout, and progress to the log. A failure is thrown.
  virtual void run() = 0;
};

struct CommandEntry {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
};

// Parses the command line, runs one of the commands, reports any failure, and gives the exit status.
int dispatch(const std::vector<CommandEntry>& commands, std::vector<std::string> words);

}  // namespace ovtrim::cli
