#include "libcore/ir/file_pair.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "libcore/base/error.h"

namespace ovtrim::ir {
namespace {

class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// Moves a file out of the way, and restores the earlier state of its path unless discard() is called.
class EarlierFile {
 public:
  explicit EarlierFile(const std::string& path) : path_(path), aside_(text("%s.%d.old", path.c_str(), gettid())) {
    struct stat status {};
    existed_ = lstat(path.c_str(), &status) == 0;
    OVTRIM_CHECK(!existed_ || S_ISREG(status.st_mode) || S_ISLNK(status.st_mode),
                 "cannot write '%s': it is not a regular file", path.c_str());
    OVTRIM_CHECK(!existed_ || std::rename(path.c_str(), aside_.c_str()) == 0, "cannot replace '%s': %s", path.c_str(),
                 std::strerror(errno));
  }
  EarlierFile(const EarlierFile&) = delete;
  EarlierFile& operator=(const EarlierFile&) = delete;
  ~EarlierFile() {
    if (!is_discarded_) existed_ ? std::rename(aside_.c_str(), path_.c_str()) : unlink(path_.c_str());
  }

  void discard() {
    is_discarded_ = true;
    if (existed_) unlink(aside_.c_str());
  }

 private:
  std::string path_, aside_;
  bool existed_ = false;
  bool is_discarded_ = false;
};

}  // namespace

// No call replaces two files at once. So the xml leaves first and returns last: a SIGKILL within these four renames
// leaves no xml rather than a wrong one, and the earlier files under their .old names.
void commit_pair(OutputFile& xml, const std::string& xml_path, OutputFile& bin, const std::string& bin_path) {
  xml.close();
  bin.close();
  const DeferredSignals signals;
  EarlierFile earlier_xml(xml_path);
  EarlierFile earlier_bin(bin_path);
  bin.commit();
  xml.commit();
  earlier_xml.discard();
  earlier_bin.discard();
}

}  // namespace ovtrim::ir
