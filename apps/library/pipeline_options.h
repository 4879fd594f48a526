// The options that shape the pipeline. They are declared once, for every command and for the C API.
#pragma once

#include <span>
#include <string>

#include "apps/library/loader.h"
#include "libcore/passes/options.h"
#include "libplugins/cpu/compiler.h"
#include "libplugins/vpu/options.h"

namespace ovtrim {

enum class Kernels : uint8_t { native, onednn, tune };

struct PipelineOptions {
  std::string device = "CPU";
  PassOptions passes;
  cpu::Options cpu;
  Kernels kernels = Kernels::native;
  vpu::Options vpu;
  // What set() was given, from which parse_settings() makes the same options again.
  Settings given;

  // Fails on an unknown name or a bad value.
  void set(std::string_view name, const std::string& value);
};

struct PipelineOption {
  enum Stage { kGraph, kProgram };  // kProgram: only where a Program is made

  const char* name;        // without dashes
  const char* value_name;  // null for a switch
  const char* help;
  void (*set)(PipelineOptions& options, const std::string& value);
  Stage stage = kGraph;
};

std::span<const PipelineOption> pipeline_options();

// Gives the name back, or fails with the names that exist.
const std::string& checked_pass_of_any_device(const std::string& name);

PipelineOptions parse_settings(const Settings& settings);

}  // namespace ovtrim
