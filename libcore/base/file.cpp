#include "libcore/base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "libcore/base/error.h"

namespace ovtrim {

SharedBytes map_file(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  OVTRIM_CHECK(descriptor >= 0, "cannot read '%s': %s", path.c_str(), std::strerror(errno));
  struct stat status{};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const int64_t size = status.st_size;
  void* address = regular && size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : nullptr;
  const int cause = errno;
  ::close(descriptor);
  OVTRIM_CHECK(regular, "cannot read '%s': it is not a regular file", path.c_str());
  OVTRIM_CHECK(address != MAP_FAILED, "cannot map '%s': %s", path.c_str(), std::strerror(cause));
  if (!address) return {};
  return {{static_cast<std::byte*>(address), [size](std::byte* mapped) { munmap(mapped, size); }}, size};
}

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), draft_path_(text("%s.%d.tmp", path_.c_str(), gettid())) {
  stream_ = std::fopen(draft_path_.c_str(), "wbe");
  if (!stream_) fail_to_write();
}

OutputFile::~OutputFile() {
  if (stream_) std::fclose(stream_);
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

void OutputFile::write(const void* data, int64_t size) {
  if (size > 0 && std::fwrite(data, size, 1, stream_) != 1) fail_to_write();
}

void OutputFile::close() {
  if (stream_ && std::fclose(std::exchange(stream_, nullptr)) != 0) fail_to_write();
}

void OutputFile::commit() {
  close();
  if (std::rename(draft_path_.c_str(), path_.c_str()) != 0) fail_to_write();
  draft_path_.clear();
}

void OutputFile::fail_to_write() const { fail("cannot write '%s': %s", path_.c_str(), std::strerror(errno)); }

void write_file(const std::string& path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

}  // namespace ovtrim
