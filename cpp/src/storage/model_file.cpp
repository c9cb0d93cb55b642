#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <new>
#include <random>

#include "base/check.h"
#include "storage/envelope.h"
#include "tcakit/model.h"

namespace tcakit {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

void check_call(bool succeeded) {
  if (succeeded) return;
  if (errno == ENOMEM) throw std::bad_alloc();
  throw std::system_error(errno, std::generic_category());
}

// The file that the path leads to, which need not exist yet. The links must not form a loop.
fs::path behind_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// Only root may give a file away, and others may choose only among their own groups. What cannot
// be kept is left as for a new file.
void copy_access(const struct stat& old, int file) {
  constexpr auto same_owner = static_cast<uid_t>(-1);
  for (const uid_t owner : {old.st_uid, same_owner}) {
    if (fchown(file, owner, old.st_gid) == 0) break;
  }
  check_call(fchmod(file, old.st_mode & 07777U) == 0);
}

// A rename survives a power cut only once its folder is on the disk. A folder that may be written
// but not read, or one on a file system that gives EINVAL, offers no way to ask for that.
void sync_folder(const fs::path& folder) {
  const int handle = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (handle < 0) return check_call(errno == EACCES);
  const int error = fsync(handle) == 0 ? 0 : errno;
  close(handle);
  if (error != 0 && error != EINVAL) throw std::system_error(error, std::generic_category());
}

// Written beside the target and renamed over it, so that a reader sees the old file or the new.
void replace_file(const fs::path& path, const std::string& bytes) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  check_call(exists || errno == ENOENT);
  if (exists && !S_ISREG(old.st_mode)) {
    throw std::system_error(S_ISDIR(old.st_mode) ? EISDIR : EINVAL, std::generic_category());
  }
  const fs::path target = behind_links(path);
  const fs::path folder = target.has_parent_path() ? target.parent_path() : fs::path(".");
  const fs::path draft = folder / text(".tcakit-", std::random_device()(), ".tmp");
  const File file(std::fopen(draft.c_str(), "wbx"));
  check_call(file != nullptr);
  try {
    if (exists) copy_access(old, fileno(file.get()));
    check_call(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
               std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
    fs::rename(draft, target);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
  sync_folder(folder);
}

// Memory follows what the file holds, not what its header claims.
std::string read_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  check_call(file != nullptr);
  std::string bytes;
  const auto read_up_to = [&](std::size_t size) {
    while (bytes.size() < size && std::feof(file.get()) == 0) {
      const std::size_t held = bytes.size();
      bytes.resize(std::min(size, 2 * held + 4096));
      bytes.resize(held + std::fread(&bytes[held], 1, bytes.size() - held, file.get()));
      check_call(std::ferror(file.get()) == 0);
    }
  };
  read_up_to(header_bytes);
  read_up_to(sealed_size(bytes) + 1);
  return bytes;
}

}  // namespace

void Model::save(const std::string& path) const {
  try {
    replace_file(path, to_bytes());
  } catch (const std::system_error& error) {
    throw FileError(text("cannot save ", path, ": ", error.code().message()), error.code());
  }
}

Model Model::load(const std::string& path) {
  try {
    return from_bytes(read_file(path));
  } catch (const std::system_error& error) {
    throw FileError(text("cannot read ", path, ": ", error.code().message()), error.code());
  } catch (const FormatError& error) {
    throw FormatError(text(path, ": ", error.what()));
  }
}

}  // namespace tcakit
