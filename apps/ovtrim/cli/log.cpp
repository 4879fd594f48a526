#include "apps/ovtrim/cli/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <cstdio>
#include <cstdlib>

namespace ovtrim::log {
namespace {

Level threshold = Level::info;

spdlog::logger make_logger(const char* pattern) {
  const auto colour = std::getenv("NO_COLOR") ? spdlog::color_mode::never : spdlog::color_mode::automatic;
  spdlog::logger logger("ovtrim", std::make_shared<spdlog::sinks::stderr_color_sink_mt>(colour));
  logger.set_pattern(pattern);
  logger.set_level(spdlog::level::debug);
  return logger;
}

void write(Level level, spdlog::level::level_enum severity, std::string_view message) {
  if (level < threshold) return;
  static spdlog::logger plain = make_logger("%v");
  static spdlog::logger labelled = make_logger("%^%l:%$ %v");
  std::fflush(stdout);  // keeps the order where both streams go to one pipe
  (level == Level::info ? plain : labelled).log(severity, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace

void set_level(Level level) { threshold = level; }

void debug(std::string_view message) { write(Level::debug, spdlog::level::debug, message); }
void info(std::string_view message) { write(Level::info, spdlog::level::info, message); }
void warning(std::string_view message) { write(Level::warning, spdlog::level::warn, message); }
void error(std::string_view message) { write(Level::error, spdlog::level::err, message); }

}  // namespace ovtrim::log
