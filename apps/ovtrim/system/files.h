#pragma once

#include <filesystem>
#include <string>

namespace ovtrim::cli {

namespace fs = std::filesystem;

std::string read_text(const fs::path& file);

// A new folder in `parent`, which is removed with all it holds.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent = fs::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// Makes `folder`, and keeps other ovtrim processes out of it while it lives. It waits for one that is there.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

// A folder that is filled all at once, and may hold the user's files too. It lists those that were written to it, and
// replaces or removes no others.
class OutputFolder {
 public:
  explicit OutputFolder(const fs::path& path);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  // What is put here appears in the folder at commit().
  fs::path draft() const { return work_ / "draft"; }
  // For files that are not kept.
  fs::path scratch() const { return work_ / "scratch"; }
  void commit();

 private:
  fs::path path_;
  bool is_new_;
  FolderLock lock_;
  fs::path work_;
};

}  // namespace ovtrim::cli
