#pragma once

#include <csignal>
#include <string>

namespace ovtrim::ir {

// Replaces an xml and its bin at once: whenever the process fails or is killed, their paths lead to the earlier pair or
// to the new one. Signals wait while it lives, so that Ctrl-C leaves no drafts behind.
class FilePair {
 public:
  FilePair(const std::string& xml_path, const std::string& bin_path);
  FilePair(const FilePair&) = delete;
  FilePair& operator=(const FilePair&) = delete;
  ~FilePair();

  // Where to put the new contents of one of the two paths.
  std::string draft_of(const std::string& path) const { return place_of(path, "new"); }
  // Fails if the user has asked the process to stop.
  static void check_interruption();
  void commit();

 private:
  std::string place_of(const std::string& path, const char* side) const;
  bool replace_with_link(const std::string& path, const std::string& target) const;
  void set_aside(const std::string& path);
  bool settle(const char* side);

  std::string paths_[2];
  std::string folder_;
  sigset_t usual_signals_{};
  bool has_links_ = false;
  int aside_count_ = 0;
};

}  // namespace ovtrim::ir
