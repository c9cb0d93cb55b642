#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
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
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

// Written beside the target and renamed over it, so that a reader sees the old file or the new.
void replace_file(const fs::path& path, const std::string& bytes) {
  const fs::path target = fs::weakly_canonical(path);
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    throw std::system_error(fs::is_directory(old) ? EISDIR : EINVAL, std::generic_category());
  }
  const fs::path draft = target.parent_path() / text(".tcakit-", std::random_device()(), ".tmp");
  const File file(std::fopen(draft.c_str(), "wbx"));
  check_call(file != nullptr);
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    check_call(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
               std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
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
