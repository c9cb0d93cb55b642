// The model file. The argument is the folder of files from earlier releases.

#include <filesystem>

#include "testing.h"

namespace {

using namespace tcakit;
using namespace testing;
namespace fs = std::filesystem;

const char* released_models = "";

void every_kind_of_model_comes_back() {
  const Problem problem(140, 4);
  const SparseMatrix sparse = to_sparse(problem.X);
  const std::vector<float> floats(problem.X.values.begin(), problem.X.values.end());
  const std::string path = "round-trip.tcakit";
  for (const MatrixView& X :
       {MatrixView(problem.X), MatrixView(sparse), MatrixView(floats.data(), 140, 4)}) {
    for (const KernelType type : {KernelType::laplacian, KernelType::cosine}) {
      Dataset data = problem.dataset();
      data.X = X;
      data.feature_names = {"a", "", "größe", "007"};
      Options options = options_for(2, Method::jda);
      options.kernel.type = type;
      options.max_iter = 2;
      const Model model = fit(data, options);
      model.save(path);
      const Model loaded = Model::load(path);
      EXPECT(loaded.transform(X).values == model.transform(X).values);
      EXPECT(loaded.feature_names() == data.feature_names);
      EXPECT(loaded.to_bytes() == model.to_bytes());
    }
  }
  fs::remove(path);
}

void any_cut_or_changed_byte_is_refused() {
  const std::string bytes = fit(Problem(8, 2).dataset(), options_for(2)).to_bytes();
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    EXPECT(throws<FormatError>("truncated", [&] { Model::from_bytes(bytes.substr(0, at)); }));
    std::string changed = bytes;
    changed[at] = changed[at] == 'a' ? 'b' : 'a';
    EXPECT(throws<FormatError>("", [&] { Model::from_bytes(changed); }));
  }
  EXPECT(throws<FileError>("cannot read", [] { Model::load("no-such-folder/model.tcakit"); }));
}

void released_files_open() {
  int opened = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(released_models)) {
    const fs::path& file = entry.path();
    if (file.extension() != ".tcakit") continue;
    const Model model = Model::load(file.u8string());
    if (model.predictor() != nullptr) continue;
    EXPECT(model.transform(Problem(5, model.n_features()).X).cols == 2);
    ++opened;
  }
  EXPECT(opened >= 10);
}

}  // namespace

int main(int count, char** arguments) {
  released_models = arguments[count - 1];
  return run({{"round trip", every_kind_of_model_comes_back},
              {"damage", any_cut_or_changed_byte_is_refused},
              {"released", released_files_open}});
}
