#include "apps/ovtrim/system/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "libcc/usage/csv.h"
#include "libcore/base/error.h"
#include "libcore/base/file.h"
#include "libcore/ir/file_pair.h"
#include "libcore/ir/reader.h"

namespace ovtrim::cli {
namespace {

constexpr const char* kListName = ".ovtrim-files";

// Each file's fingerprint, by its path within the folder.
using FileList = std::map<std::string, std::string>;

std::string fingerprint_of(const fs::path& file) {
  return std::to_string(fs::file_size(file)) + "@" +
         std::to_string(fs::last_write_time(file).time_since_epoch().count());
}

FileList read_list(const fs::path& folder) {
  FileList files;
  if (!fs::exists(folder / kListName)) return files;
  const std::string text = read_text(folder / kListName);
  for (const std::string_view line : cc::split(text, '\n')) {
    const auto fields = cc::split(line, ' ', 2);
    const fs::path path = fs::path(fields.back()).lexically_normal();
    if (fields.size() == 2 && !path.empty() && path.is_relative() && *path.begin() != "..") files[path] = fields[0];
  }
  return files;
}

void write_list(const fs::path& folder, const FileList& files) {
  std::string text;
  for (const auto& [path, fingerprint] : files) text.append(fingerprint).append(" ").append(path).append("\n");
  write_file(folder / kListName, text);
}

void move_model(const std::string& xml, const std::string& target) {
  ir::FilePair pair(target, weights_path_of(target));
  fs::rename(xml, pair.draft_of(target));
  fs::rename(weights_path_of(xml), pair.draft_of(weights_path_of(target)));
  pair.commit();
}

}  // namespace

std::string read_text(const fs::path& file) {
  const SharedBytes bytes = map_file(file);
  return std::string(std::string_view(reinterpret_cast<const char*>(bytes.data.get()), bytes.size));
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = fs::absolute(parent) / "ovtrim-XXXXXX";
  OVTRIM_CHECK(mkdtemp(name.data()), "cannot make a folder in '%s': %s", parent.c_str(), std::strerror(errno));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FolderLock::FolderLock(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  OVTRIM_CHECK(!error, "cannot make the folder '%s': %s", folder.c_str(), error.message().c_str());
  descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  OVTRIM_CHECK(descriptor_ >= 0, "cannot open the folder '%s': %s", folder.c_str(), std::strerror(errno));
  // Some network file systems have no locks, which is no reason to refuse them.
  if (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
    close(descriptor_);
    fail("interrupted while another ovtrim was using '%s'", folder.c_str());
  }
}

FolderLock::~FolderLock() { close(descriptor_); }

OutputFolder::OutputFolder(const fs::path& path)
    : path_(path), is_new_(!fs::exists(path)), lock_(path), work_(fs::absolute(path) / ".ovtrim-unfinished") {
  fs::remove_all(work_);  // of a run that was killed
  fs::create_directories(draft());
  fs::create_directories(scratch());
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(work_, ignored);
  if (is_new_) fs::remove(path_, ignored);  // only if it is still empty
}

void OutputFolder::commit() {
  const FileList earlier = read_list(path_);
  FileList written;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(draft())) {
    const fs::path name = entry.path().lexically_relative(draft()), target = path_ / name;
    const bool is_free =
        entry.is_directory() ? fs::is_directory(target) : earlier.contains(name) && !fs::is_directory(target);
    OVTRIM_CHECK(is_free || !fs::exists(fs::symlink_status(target)),
                 "'%s' is in the way, and trim did not write it; move it, or choose another folder with -o",
                 target.c_str());
    if (!entry.is_directory()) written[name] = fingerprint_of(entry);
  }

  // All that needs room on the disk comes first. Listing both sets lets the next run finish an interrupted one.
  FileList both = written;
  both.insert(earlier.begin(), earlier.end());
  write_list(path_, both);
  for (const auto& [name, fingerprint] : written) fs::create_directories((path_ / name).parent_path());
  for (const auto& [name, fingerprint] : written) {
    if (name.ends_with(".xml")) move_model(draft() / name, path_ / name);
  }
  for (const auto& [name, fingerprint] : written) {
    if (fs::exists(draft() / name)) fs::rename(draft() / name, path_ / name);
  }
  for (const auto& [name, fingerprint] : earlier) {
    const fs::path file = path_ / name;
    if (!written.contains(name) && fs::is_regular_file(file) && fingerprint_of(file) == fingerprint) fs::remove(file);
  }
  write_list(path_, written);
}

}  // namespace ovtrim::cli
