// No call replaces two files, but one can replace a link that both paths lead through. A folder beside them holds:
//
//   old/, new/   the earlier files and the drafts
//   current      a link to one of those two
//
// Each path becomes a link through `current`, which changes no contents. Then `current` turns to new/, and the files
// there replace the links.
#include "libcore/ir/file_pair.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "libcore/base/error.h"

namespace ovtrim::ir {
namespace {

constexpr const char* kSides[] = {"old", "new"};

std::string file_name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

void check_written(bool succeeded, const std::string& path) {
  OVTRIM_CHECK(succeeded, "cannot write '%s': %s", path.c_str(), std::strerror(errno));
}

}  // namespace

FilePair::FilePair(const std::string& xml_path, const std::string& bin_path)
    : paths_{xml_path, bin_path}, folder_(xml_path + ".XXXXXX") {
  for (const std::string& path : paths_) {
    struct stat status{};
    OVTRIM_CHECK(stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode),
                 "cannot write '%s': it is not a regular file", path.c_str());
  }
  check_written(mkdtemp(folder_.data()), xml_path);
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &usual_signals_);
  // Other users read through the folder. A failure here shows when a file is put there.
  chmod(folder_.c_str(), 0755);
  for (const char* side : kSides) mkdir(place_of("", side).c_str(), 0777);
}

FilePair::~FilePair() {
  if (settle("old")) {
    for (const char* side : kSides) {
      for (const std::string& path : paths_) unlink(place_of(path, side).c_str());
    }
    for (const char* entry : {"old", "new", "current", "link", ""}) std::remove((folder_ + '/' + entry).c_str());
  }
  pthread_sigmask(SIG_SETMASK, &usual_signals_, nullptr);
}

void FilePair::check_interruption() {
  sigset_t pending;
  sigpending(&pending);
  OVTRIM_CHECK(!sigismember(&pending, SIGINT) && !sigismember(&pending, SIGTERM), "interrupted; nothing was changed");
}

void FilePair::commit() {
  // With no earlier file to keep, links would only cost time: replacing one makes ext4 write the new file out at once.
  const bool replaces =
      std::ranges::any_of(paths_, [](const std::string& path) { return access(path.c_str(), F_OK) == 0; });
  const std::string current = folder_ + "/current";
  has_links_ = replaces && replace_with_link(current, "old");
  for (const std::string& path : paths_) set_aside(path);
  check_written(!has_links_ || replace_with_link(current, "new"), paths_[0]);
  check_written(settle("new"), paths_[0]);
}

std::string FilePair::place_of(const std::string& path, const char* side) const {
  return folder_ + '/' + side + '/' + file_name_of(path);
}

bool FilePair::replace_with_link(const std::string& path, const std::string& target) const {
  const std::string link = folder_ + "/link";
  return symlink(target.c_str(), link.c_str()) == 0 && std::rename(link.c_str(), path.c_str()) == 0;
}

// Without links, as on FAT, the xml leaves first and returns last: a kill leaves no xml rather than a wrong one.
void FilePair::set_aside(const std::string& path) {
  const std::string earlier = place_of(path, "old");
  if (has_links_ &&
      (linkat(AT_FDCWD, path.c_str(), AT_FDCWD, earlier.c_str(), AT_SYMLINK_FOLLOW) == 0 || errno == ENOENT)) {
    check_written(replace_with_link(path, file_name_of(folder_) + "/current/" + file_name_of(path)), path);
  } else {
    check_written(std::rename(path.c_str(), earlier.c_str()) == 0 || errno == ENOENT, path);
  }
  ++aside_count_;
}

// Moves one side's files to the paths that were set aside. If that fails, the folder must stay, since it holds them.
bool FilePair::settle(const char* side) {
  for (int index = aside_count_ - 1; index >= 0; --index) {
    const char* path = paths_[index].c_str();
    if (std::rename(place_of(path, side).c_str(), path) == 0) continue;
    if (errno != ENOENT) return false;
    unlink(path);
  }
  aside_count_ = 0;
  return true;
}

}  // namespace ovtrim::ir
