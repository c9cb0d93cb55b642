// The public calls: fitting a corrector, correcting rows, and any model's for_domain.

#include "correct/corrector.h"

#include <set>

#include "base/input.h"
#include "base/parallel.h"
#include "model/state.h"
#include "predict/stages.h"
#include "tcakit/chunked_predictor.h"

namespace tcakit {
namespace {

using correction::Corrector;

template <class Data>
Model fit_described(const Context& context, Population population, const Data& data,
                    Index n_covariates, const CorrectorOptions& options,
                    std::vector<std::int32_t> domains) {
  Model::State state;
  state.feature_names = data.feature_names;
  if (population.shape().classifies) state.class_names = data.class_names;
  return correction::fit_corrector(context, std::move(population), n_covariates,
                                   {options, std::move(domains), data.domain_names, data.levels},
                                   std::move(state));
}

void check_width(const Model& model, Index features) {
  require(features == model.n_features(), "X has ", features,
          " features, but the model is expecting ", model.n_features(), " features as input");
}

void check_covariates(const Corrector& corrector, Index given) {
  require(given == length(corrector.design.levels), "the fit had ", corrector.design.levels.size(),
          " covariates, but these rows have ", given, "; give the same covariates= as in the fit");
}

}  // namespace

// Real labels serve only to judge a shift.
Model fit_corrector(const Dataset& data, const CorrectorOptions& options, const Runtime& runtime) {
  const Context context(runtime);
  Dataset own = data;
  if (options.shift != Shift::automatic) own.targets = {};
  TrainingSet set(context, own);
  std::set<std::int32_t> domains(data.domains.begin(), data.domains.end());
  if (domains.empty()) domains.insert(0);
  return fit_described(context, {context, Portion(set, set.weights())}, data, data.covariates.cols,
                       options, {domains.begin(), domains.end()});
}

Model fit_chunked_corrector(const ChunkedDataset& data, const CorrectorOptions& options,
                            const Runtime& runtime) {
  const Context context(runtime);
  ChunkedDataset own = data;
  if (options.shift != Shift::automatic) own.n_outputs = 0;
  return fit_described(context, {context, own, Missing::allowed}, data, data.n_covariates, options,
                       data.domains);
}

const CorrectorInfo* Model::corrector() const {
  return state_->corrector ? &state_->corrector->info : nullptr;
}

void Model::correct(const MatrixView& X, const OutputView& out, Span<std::int32_t> domains,
                    const MatrixView& covariates, const Runtime& runtime) const {
  require(state_->corrector != nullptr, "only a model from fit_corrector can correct rows");
  const Context context(runtime);
  const Corrector& corrector = *state_->corrector;
  const CorrectorInfo& info = corrector.info;
  check_layout(X, "X");
  check_width(*this, X.cols);
  check_output(out, X.rows, X.cols);
  check_covariates(corrector, covariates.cols);
  if (covariates.cols > 0) check_matrix(context, covariates, "covariates");
  require((covariates.cols == 0 || covariates.rows == X.rows) &&
              (domains.empty() || domains.size == X.rows),
          "the domains and the covariates must have an entry for each row");
  require(!domains.empty() || corrector.usual_row >= 0,
          "the fit had no target, so give sample_domain to say which domain these rows are from");
  for (const std::int32_t domain : domains) {
    require(std::binary_search(info.domains.begin(), info.domains.end(), domain),
            "the fit did not see domain ", domain, "; call for_domain");
  }
  parallel_blocks(context, X.rows, 16 * rows_per_task(X.cols), [&](Index first, Index count, int) {
    RowVec x(X.cols), u, fitted, centred, y;
    for (Index i = first; i < first + count; ++i) {
      const Index d = domains.empty()
                          ? corrector.usual_row
                          : std::lower_bound(info.domains.begin(), info.domains.end(), domains[i]) -
                                info.domains.begin();
      const auto offsets = as_eigen(info.offsets).row(d).array(),
                 gains = as_eigen(info.gains).row(d).array();
      const bool is_paired = d == 0 && corrector.filters.size() > 0;
      Rows(X).read(i, x.data());
      corrector.design.read(Rows(covariates), i, u);
      fitted = corrector.centres.row(d);
      for (Index k = 1; k < u.size() && !is_paired; ++k)
        fitted += u(k) * corrector.slopes.row(k - 1);
      centred = (x - fitted).array() - offsets;
      y = fitted.array() + centred.array() / gains;
      y = (offsets == 0 && gains == 1).select(x, y);
      if (is_paired)
        y(info.columns) += correction::filtered(corrector.filters, centred(info.columns));
      write_block<double>({y.data(), X.cols, 1}, part_of(out, i, 0, 1, X.cols));
    }
  });
}

Matrix Model::correct(const MatrixView& X, Span<std::int32_t> domains, const MatrixView& covariates,
                      const Runtime& runtime) const {
  check_layout(X, "X");
  Matrix corrected(X.rows, X.cols);
  correct(X, corrected.output(), domains, covariates, runtime);
  return corrected;
}

Model Model::for_domain(const MatrixView& X, const Runtime& runtime) const {
  return for_domain(X, NewDomain(), runtime);
}

Model Model::for_domain(const MatrixView& X, const NewDomain& known, const Runtime& runtime) const {
  if (state_->predictor) return prediction::for_domain(*this, X, known, runtime);
  const Context context(runtime);
  check_layout(X, "X");
  check_width(*this, X.cols);
  if (!state_->corrector) return joined_to_atlas(context, *state_, X, known.weights);
  if (known.on_new.cols == 0) check_covariates(*state_->corrector, known.covariates.cols);
  const std::vector<std::int32_t> domains(X.rows);
  TrainingSet set(context, {X, domains, {}, {}, known.weights, known.covariates},
                  {{1}, X.cols, 0, known.covariates.cols});
  return correction::corrector_for_domain(context, *this, {context, Portion(set, set.weights())},
                                          known);
}

Model for_chunked_domain(const Model& model, const ChunkedDataset& data,
                         const std::optional<PredictorOptions>& options, const Runtime& runtime) {
  if (model.corrector() == nullptr) return prediction::for_domain(model, data, options, runtime);
  const Context context(runtime);
  check_width(model, data.n_features);
  check_covariates(*state_of(model).corrector, data.n_covariates);
  const ChunkedDataset target{data.n_features, {-1}, {}, 0, data.n_covariates, data.ask, {}, {}};
  return correction::corrector_for_domain(context, model, {context, target, Missing::allowed}, {});
}

}  // namespace tcakit
