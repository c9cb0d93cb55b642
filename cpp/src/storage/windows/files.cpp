#include <windows.h>

#include <algorithm>
#include <vector>

#include "storage/envelope.h"

namespace tcakit {
namespace {

// Windows can neither replace a file that is open nor open one that is being replaced. The other
// party, which may be a virus scanner, is soon done, so both are tried again for two seconds.
constexpr int attempts = 100;
constexpr DWORD milliseconds_between_attempts = 20;

// WriteFile counts bytes in 32 bits, and network drives refuse very large writes.
constexpr std::size_t bytes_per_write = std::size_t{16} << 20;

// For a call of Windows' own. Its error is given as the nearest errno value.
void check_windows(bool succeeded) {
  if (succeeded) return;
  const DWORD code = GetLastError();
  // Python raises PermissionError for a file in use, where the C++ library would say EBUSY.
  if (code == ERROR_SHARING_VIOLATION || code == ERROR_LOCK_VIOLATION) throw_errno(EACCES);
  const std::error_condition error =
      std::system_category().default_error_condition(static_cast<int>(code));
  throw_errno(error.category() == std::generic_category() ? error.value() : EIO);
}

struct Close {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, Close>;

Handle checked(HANDLE handle) {
  check_windows(handle != INVALID_HANDLE_VALUE);
  return Handle(handle);
}

// The text of a call write(buffer, size), which returns the size that it needs if given none.
template <class Write>
std::wstring written_by(const Write& write) {
  std::wstring result(write(nullptr, 0), L'\0');
  result.resize(write(result.data(), static_cast<DWORD>(result.size())));
  check_windows(!result.empty());
  return result;
}

bool starts_with(const std::wstring& path, const wchar_t* prefix) {
  return path.rfind(prefix, 0) == 0;
}

// The absolute path in UTF-16, with the prefix \\?\ that lifts the limit of 260 characters.
std::wstring native_path(const std::string& path) {
  if (path.empty()) throw_errno(ENOENT);
  std::wstring wide(path.size(), L'\0');
  const auto size = static_cast<int>(path.size());
  wide.resize(
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path.data(), size, wide.data(), size));
  if (wide.empty()) throw_errno(EILSEQ);
  const std::wstring full = written_by([&](wchar_t* buffer, DWORD room) {
    return GetFullPathNameW(wide.c_str(), room, buffer, nullptr);
  });
  if (starts_with(full, LR"(\\?\)") || starts_with(full, LR"(\\.\)")) return full;
  return starts_with(full, LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

bool has_attribute(const std::wstring& path, DWORD attribute) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & attribute) != 0;
}

// Windows itself would only say that access to a folder is denied.
std::wstring file_path(const std::string& path) {
  std::wstring native = native_path(path);
  if (has_attribute(native, FILE_ATTRIBUTE_DIRECTORY)) throw_errno(EISDIR);
  return native;
}

// The file that the path leads to. A link that leads nowhere is an error.
std::wstring behind_links(const std::wstring& path) {
  if (!has_attribute(path, FILE_ATTRIBUTE_REPARSE_POINT)) return path;
  const Handle file = checked(CreateFileW(path.c_str(), 0, 0, nullptr, OPEN_EXISTING, 0, nullptr));
  return written_by([&](wchar_t* buffer, DWORD room) {
    return GetFinalPathNameByHandleW(file.get(), buffer, room, 0);
  });
}

// Who may use the file. It is empty if there is no such file, or if its drive keeps no such lists.
std::vector<char> access_list(const std::wstring& path) {
  DWORD size = 0;
  GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<char> list(size);
  if (GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, list.data(), size, &size) == 0) {
    list.clear();
  }
  return list;
}

Handle create(const std::wstring& path, std::vector<char> access) {
  SECURITY_ATTRIBUTES security{sizeof security, access.empty() ? nullptr : access.data(), FALSE};
  return checked(CreateFileW(path.c_str(), GENERIC_WRITE, 0, &security, CREATE_NEW,
                             FILE_ATTRIBUTE_NORMAL, nullptr));
}

void write_and_close(Handle file, const std::string& bytes) {
  DWORD written = 0;
  for (std::size_t done = 0; done < bytes.size(); done += written) {
    const auto size = static_cast<DWORD>(std::min(bytes.size() - done, bytes_per_write));
    check_windows(WriteFile(file.get(), &bytes[done], size, &written, nullptr) != 0);
  }
  check_windows(FlushFileBuffers(file.get()) != 0);
}

void rename_over(const std::wstring& temporary, const std::wstring& target) {
  constexpr DWORD flags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
  for (int attempt = 1; MoveFileExW(temporary.c_str(), target.c_str(), flags) == 0; ++attempt) {
    const DWORD error = GetLastError();
    const bool in_use = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
    check_windows(in_use && attempt < attempts);
    Sleep(milliseconds_between_attempts);
  }
}

}  // namespace

File open_to_read(const std::string& path) {
  const std::wstring native = file_path(path);
  for (int attempt = 1;; ++attempt) {
    // With N, child processes do not inherit the open file.
    if (File file{_wfopen(native.c_str(), L"rbN")}) return file;
    check_call(errno == EACCES && attempt < attempts);
    Sleep(milliseconds_between_attempts);
  }
}

void replace_file(const std::string& path, const std::string& bytes) {
  const std::wstring target = behind_links(file_path(path));
  const std::string name = temporary_name();
  const std::wstring temporary =
      target.substr(0, target.rfind(L'\\') + 1).append(name.begin(), name.end());
  Handle file = create(temporary, access_list(target));
  try {
    write_and_close(std::move(file), bytes);
    rename_over(temporary, target);
  } catch (...) {
    DeleteFileW(temporary.c_str());
    throw;
  }
}

}  // namespace tcakit
