#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "storage/envelope.h"

namespace tcakit {
namespace {

namespace fs = std::filesystem;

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
  if (fchmod(file, old.st_mode & 07777U) == 0) return;
  // On FAT and CIFS the mount sets the modes. That will do if it lets no one further in.
  const int error = errno;
  struct stat own{};
  if (fstat(file, &own) != 0 || (own.st_mode & ~old.st_mode & 0777U) != 0) throw_errno(error);
}

// A rename survives a power cut only once its folder is on the disk. A folder that may be written
// but not read, or one on a file system that gives EINVAL, offers no way to ask for that.
void sync_folder(const fs::path& folder) {
  const int handle = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (handle < 0) return check_call(errno == EACCES);
  const int error = fsync(handle) == 0 ? 0 : errno;
  close(handle);
  if (error != 0 && error != EINVAL) throw_errno(error);
}

}  // namespace

File open_to_read(const std::string& path) {
  File file(std::fopen(path.c_str(), "rb"));
  check_call(file != nullptr);
  return file;
}

void replace_file(const std::string& path, const std::string& bytes) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  check_call(exists || errno == ENOENT);
  if (exists && !S_ISREG(old.st_mode)) throw_errno(S_ISDIR(old.st_mode) ? EISDIR : EINVAL);
  const fs::path target = behind_links(path);
  const fs::path folder = target.has_parent_path() ? target.parent_path() : fs::path(".");
  const fs::path temporary = folder / temporary_name();
  const File file(std::fopen(temporary.c_str(), "wbx"));
  check_call(file != nullptr);
  try {
    if (exists) copy_access(old, fileno(file.get()));
    check_call(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
               std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
    fs::rename(temporary, target);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
  sync_folder(folder);
}

}  // namespace tcakit
