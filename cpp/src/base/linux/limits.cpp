#include "base/linux/limits.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>
#include <vector>

#include "base/check.h"
#include "base/system.h"

namespace tcakit {
namespace {

// The text of a small system file, which is empty if there is no such file. A stream would take a
// failed allocation for the end of the file.
std::string file_text(const std::string& path) {
  std::string content(16384, '\0');
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::size_t size = 0;
  for (ssize_t got = 0; (got = read(file, &content[size], content.size() - size)) > 0;) size += got;
  close(file);
  content.resize(size);
  return content;
}

// Removes the text up to the first separator, and the separator, and returns that text.
std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return taken;
}

// The whole number that the text starts with, after any spaces.
std::optional<double> number_in(std::string_view content) {
  content.remove_prefix(std::min(content.find_first_not_of(' '), content.size()));
  std::int64_t number = 0;
  const auto result = std::from_chars(content.data(), content.data() + content.size(), number);
  return result.ec == std::errc() ? std::optional(static_cast<double>(number)) : std::nullopt;
}

// The number after `key` in lines of the form "key number".
std::optional<double> number_after(std::string_view lines, std::string_view key) {
  while (!lines.empty()) {
    std::string_view line = take_until(lines, '\n');
    if (take_until(line, ' ') == key) return number_in(line);
  }
  return std::nullopt;
}

std::optional<double> read_number(const std::string& path) { return number_in(file_text(path)); }

// The process's group and its ancestors, since a limit on any of them binds.
std::vector<std::string> group_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  const std::string groups = file_text(root + "/proc/self/cgroup");
  for (std::string_view lines = groups; !lines.empty();) {
    // A line is "id:controllers:path", and version 2 names no controller.
    std::string_view path = take_until(lines, '\n');
    take_until(path, ':');
    const std::string_view names = take_until(path, ':');
    if (!names.empty() &&
        text(',', names, ',').find(text(',', controller, ',')) == std::string::npos) {
      continue;
    }
    const std::string mount = text(root, "/sys/fs/cgroup/", names.empty() ? "" : controller);
    for (auto end = path.size(); end != std::string::npos && end > 1;
         end = path.rfind('/', end - 1)) {
      folders.push_back(text(mount, path.substr(0, end), '/'));
    }
    folders.push_back(mount + '/');
  }
  return folders;
}

}  // namespace

bool is_forked_child() {
  // Linux lists the process's flags as the seventh field after its name, which ends with ") ".
  constexpr std::uint64_t forked_without_exec = 0x40;
  const std::string status = file_text("/proc/self/stat");
  if (status.empty()) return false;
  std::string_view fields = std::string_view(status).substr(status.rfind(')') + 1);
  for (int field = 0; field < 7; ++field) take_until(fields, ' ');
  return (static_cast<std::uint64_t>(number_in(fields).value_or(0)) & forked_without_exec) != 0;
}

std::optional<int> cpu_quota_under(const std::string& root) {
  std::optional<int> least;
  for (const std::string& folder : group_folders(root, "cpu")) {
    const std::string both = file_text(folder + "cpu.max");
    std::string_view fields = both;
    double quota = number_in(take_until(fields, ' ')).value_or(0);
    double period = number_in(fields).value_or(0);
    if (both.empty()) {
      quota = read_number(folder + "cpu.cfs_quota_us").value_or(0);
      period = read_number(folder + "cpu.cfs_period_us").value_or(0);
    }
    if (quota <= 0 || period <= 0) continue;
    const auto processors = static_cast<int>(std::ceil(quota / period));
    least = std::min(least.value_or(processors), processors);
  }
  return least;
}

std::int64_t free_memory_under(const std::string& root) {
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const std::string machine = file_text(root + "/proc/meminfo");
  double bytes = 1024 * number_after(machine, "MemAvailable:").value_or(installed / 1024);
  for (const std::string& folder : group_folders(root, "memory")) {
    const std::string counts = file_text(folder + "memory.stat");
    const auto bind = [&](std::optional<double> limit, const char* use_file, const char* prefix) {
      if (!limit || *limit > 2 * installed) return;
      // Cached files count as use, but the system gives them up on demand.
      const double cached = number_after(counts, text(prefix, "active_file")).value_or(0) +
                            number_after(counts, text(prefix, "inactive_file")).value_or(0);
      const double used = std::max(read_number(folder + use_file).value_or(0) - cached, 0.0);
      bytes = std::min(bytes, std::max(*limit - used, 0.0));
    };
    bind(read_number(folder + "memory.max"), "memory.current", "");
    // Above this limit a process is not killed, but is slowed to a crawl.
    bind(read_number(folder + "memory.high"), "memory.current", "");
    bind(read_number(folder + "memory.limit_in_bytes"), "memory.usage_in_bytes", "total_");
    // Version 1 gives here the limits of ancestors that a container cannot see.
    bind(number_after(counts, "hierarchical_memory_limit"), "memory.usage_in_bytes", "total_");
  }
  return static_cast<std::int64_t>(bytes);
}

std::optional<int> cpu_quota() { return cpu_quota_under(""); }

std::int64_t free_memory() { return free_memory_under(""); }

}  // namespace tcakit
