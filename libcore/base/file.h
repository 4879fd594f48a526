#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "libcore/base/memory.h"

namespace ovtrim {

// Maps a whole regular file, read-only. Errors name the path.
SharedBytes map_file(const std::string& path);

// A file that appears at its path whole or not at all: it is written beside the path, and renamed by commit().
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(const void* data, int64_t size);
  void write(std::string_view data) { write(data.data(), std::ssize(data)); }
  // Reports a full disk. Close all files of a set before committing any.
  void close();
  void commit();

 private:
  [[noreturn]] void fail_to_write() const;

  std::string path_;
  std::string draft_path_;
  std::FILE* stream_ = nullptr;
};

void write_file(const std::string& path, std::string_view contents);

}  // namespace ovtrim
