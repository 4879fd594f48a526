// The usage CSV. It has OpenVINO's columns and rows, and three more kinds of row, which ccheader.py ignores:
//
//   OVTRIM_FORMAT,VERSION
//   OVTRIM_RUN,ID$DEVICE$ISA$MODEL       one collection
//   OVTRIM_USE,ID$DOMAIN$NAME,...        that run's share of a row; left out where a file has one run
//
// OpenVINO's rows hold the totals, and they alone say what is needed: a row that is deleted or added by hand counts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libcc/usage/usage.h"

namespace ovtrim::cc {

// A header depends on no number, so a number that cannot be read need not stop it.
enum class Numbers { kRead, kIgnore };

// Adds the runs in `text` to `usage`. Errors name `file` and the line.
void parse_usage(std::string_view text, const std::string& file, Numbers numbers, Usage& usage);

// Each pattern is a file, or a glob that matches at least one.
Usage read_usage(const std::vector<std::string>& patterns, Numbers numbers);

// The same runs give the same bytes, in whatever order they were added.
std::string csv_of(const Usage& usage);

}  // namespace ovtrim::cc
