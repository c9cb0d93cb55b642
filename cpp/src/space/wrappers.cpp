#include "space/wrappers.h"

namespace tcakit {
namespace {

// A space that leaves to another all that it does not change.
class Wrapper : public Space {
 public:
  explicit Wrapper(std::unique_ptr<Space> inner) : inner_(std::move(inner)) {}

  KernelProducts kernel_products(const std::shared_ptr<const ThinFactor>& factor,
                                 const std::shared_ptr<const ThinFactor>& likely) override {
    return inner_->kernel_products(factor, likely);
  }
  double expected_seconds() const override { return inner_->expected_seconds(); }

 protected:
  std::unique_ptr<Space> inner_;
};

class Fallback : public Wrapper {
 public:
  Fallback(const SpaceMaker& first, SpaceMaker second, const Kernel& kernel)
      : Wrapper(first(kernel)), second_(std::move(second)), kernel_(kernel) {}

  Fitted solve(const Objective& objective, const Request& request) override {
    Fitted fitted = inner_->solve(objective, request);
    if (second_ && !fitted.solution.within(request.tol)) {
      earlier_passes_ = fitted.report.passes;
      // The two spaces were each planned to have the budget to themselves.
      fitted = {};
      inner_.reset();
      inner_ = std::exchange(second_, {})(kernel_);
      fitted = inner_->solve(objective, request);
    }
    fitted.report.passes += earlier_passes_;
    return fitted;
  }

 private:
  SpaceMaker second_;
  Kernel kernel_;
  Index earlier_passes_ = 0;
};

class Widened : public Wrapper {
 public:
  Widened(std::unique_ptr<Space> inner, std::shared_ptr<const CompactRows> compact)
      : Wrapper(std::move(inner)), compact_(std::move(compact)) {}

  Fitted solve(const Objective& objective, const Request& request) override {
    Fitted fitted = inner_->solve(objective, request);
    fitted.mapping.n_features = compact_->all_columns;
    fitted.mapping.columns = compact_->columns;
    return fitted;
  }

 private:
  std::shared_ptr<const CompactRows> compact_;
};

}  // namespace

SpaceMaker with_fallback(SpaceMaker first, SpaceMaker second) {
  if (!second) return first;
  return [first = std::move(first), second = std::move(second)](const Kernel& kernel) {
    return std::make_unique<Fallback>(first, second, kernel);
  };
}

SpaceMaker on_all_columns(SpaceMaker inner, std::shared_ptr<const CompactRows> compact) {
  return [inner = std::move(inner), compact = std::move(compact)](const Kernel& kernel) {
    return std::make_unique<Widened>(inner(kernel), compact);
  };
}

}  // namespace tcakit
