#include <mach/mach.h>

#include "base/check.h"
#include "base/system.h"

namespace tcakit {

std::int64_t free_memory() {
  // This takes a reference to the port, which is given back below.
  const mach_port_t host = mach_host_self();
  vm_statistics64_data_t pages{};
  mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
  const kern_return_t result =
      host_statistics64(host, HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages), &count);
  mach_port_deallocate(mach_task_self(), host);
  require<Error>(result == KERN_SUCCESS, "macOS does not say what memory is free");
  // External pages are cached files, and purgeable ones are given up on demand too. Pages that were
  // read ahead ("speculative") are counted both as free and as external.
  const std::int64_t available = std::int64_t{pages.free_count} - pages.speculative_count +
                                 pages.external_page_count + pages.purgeable_count;
  // The counts are of the kernel's pages, which under Rosetta are larger than the process's.
  return available * static_cast<std::int64_t>(vm_kernel_page_size);
}

std::optional<int> cpu_quota() { return std::nullopt; }

// macOS does not say, so a build with OpenMP must suppose it. The usual build has none.
bool is_forked_child() { return true; }

}  // namespace tcakit
