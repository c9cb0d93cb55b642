#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tcakit {

// Keeps the last result made under each name, so that the settings of a path can share it.
class Memo {
 public:
  // make() gives a shared_ptr to T. It is called unless the last call with this name had the same
  // parameters.
  template <class T, class Make>
  std::shared_ptr<const T> get(const std::string& name, const std::vector<double>& parameters,
                               const Make& make) {
    Kept& kept = kept_[name];
    if (!kept.result || kept.parameters != parameters) {
      kept.result.reset();
      kept.parameters = parameters;
      kept.result = make();
    }
    return std::static_pointer_cast<const T>(kept.result);
  }

 private:
  struct Kept {
    std::vector<double> parameters;
    std::shared_ptr<const void> result;
  };
  std::map<std::string, Kept> kept_;
};

}  // namespace tcakit
