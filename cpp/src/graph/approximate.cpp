#include "graph/approximate.h"

#include "base/parallel.h"

namespace tcakit {
namespace {

// A batch's queries share their reads of the cells. It is smaller where they are costly, so that
// Ctrl-C does not wait for it.
constexpr Index least_batch = 32, most_batch = 1024;
constexpr double cost_per_batch = 1e9;
// Costs count the values that a scan compares. Ranking a candidate takes this many for each of its
// own values, dense or sparse, and some more to find it.
constexpr double dense_value_cost = 6, sparse_value_cost = 200, candidate_cost = 2000;
// Sparse rows read this many postings for each cell that they probe.
constexpr Index postings_per_probe = 256;

// With a and b the rests of a query and a reference, and c their cosine,
//   ‖a − b‖² = (‖b‖ − c‖a‖)² + (1 − c²)‖a‖².
// So if the query's last coordinate is scaled by the usual c, points rank as the rows do.
double mean_rest_cosine(const Mat& queries, const Mat& references, const Neighbors& truth) {
  const Index last = queries.cols() - 1;
  double sum = 0;
  Index count = 0;
  for (Index e = 0; e < length(truth.indices); ++e) {
    const auto x = queries.row(e / truth.k);
    const auto y = references.row(truth.indices[e]);
    if (x(last) * y(last) == 0) continue;
    // The points' distance is the true one with c = 1.
    const double unseen = truth.squared_distances[e] - (x - y).squaredNorm();
    sum += std::clamp(1 - unseen / (2 * x(last) * y(last)), 0.0, 1.0);
    ++count;
  }
  return count > 0 ? sum / real(count) : 1;
}

}  // namespace

ApproximateSearch::ApproximateSearch(const Context& context, const Rows& references, Index k,
                                     bool sketched, const RecallTrial& trial, std::uint64_t seed)
    : references_(references),
      k_(k),
      sketch_(sketched ? std::make_optional<Sketch>(context, references, seed) : std::nullopt),
      sketches_(sketch_ ? sketch_->points(context, references) : Mat()),
      tree_(context, own_points(), k, seed) {
  if (!sketch_) return;
  rest_cosine_ =
      mean_rest_cosine(sketch_->points(context, trial.queries()), sketches_, trial.truth());
  if (references.sparse()) postings_.emplace(context, references);
}

Neighbors ApproximateSearch::search(const Context& context, const Rows& queries,
                                    Effort effort) const {
  if (!sketch_) return search_all(context, {queries, queries}, effort);
  const Mat points = sketch_->points(context, queries);
  return search_all(context, {queries, Rows(view_of(points))}, effort);
}

Neighbors ApproximateSearch::search_own(const Context& context, Effort effort) const {
  return search_all(context, {references_, own_points()}, effort);
}

Mat ApproximateSearch::read_points(const Rows& points) const {
  Mat block(points.count(), points.cols());
  points.read(0, block);
  if (sketch_) block.rightCols(1) *= rest_cosine_;
  return block;
}

std::vector<Index> ApproximateSearch::order_by_cell(const Context& context,
                                                    const Rows& points) const {
  std::vector<std::uint32_t> homes(points.count());
  parallel_blocks(context, points.count(), simd::tile_size, [&](Index first, Index count, int) {
    const Mat block = read_points(points.slice(first, count));
    const Shortlists cells = tree_.home_cells(context, block);
    for (Index i = 0; i < count; ++i) homes[first + i] = cells.at(i, 0);
  });
  std::vector<Index> next(tree_.cells() + 1);
  for (const std::uint32_t home : homes) ++next[home + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Index> order(points.count());
  for (Index i = 0; i < points.count(); ++i) order[next[homes[i]]++] = i;
  return order;
}

std::vector<std::vector<Match>> ApproximateSearch::search_batch(const Context& context,
                                                                const Queries& batch,
                                                                Effort effort) const {
  Candidates candidates =
      postings_
          ? postings_->search(batch.rows, effort.probes * postings_per_probe, effort.shortlist)
          : Candidates(batch.rows.count());
  const Mat points = read_points(batch.points);
  const Shortlists lists = tree_.search(context, points, effort.probes, effort.shortlist);
  const auto take = [&](const Shortlists& from, Index list, Index query) {
    candidates[query].reserve(candidates[query].size() + from.size());
    for (Index place = 0; place < from.size() && from.at(list, place) != Shortlists::none;
         ++place) {
      candidates[query].push_back(from.at(list, place));
    }
    return from.at(list, k_ - 1) != Shortlists::none;
  };
  for (Index q = 0; q < points.rows(); ++q) {
    // A query among outliers, whose cells are tiny, looks further until it has k points.
    bool filled = take(lists, q, q);
    for (Index probes = 2 * effort.probes; !filled; probes *= 2) {
      const Mat point = points.row(q);
      filled = take(tree_.search(context, point, probes, effort.shortlist), 0, q);
    }
  }
  return rank_candidates(context, batch.rows, references_, candidates, k_);
}

Neighbors ApproximateSearch::search_all(const Context& context, const Queries& queries,
                                        Effort effort) const {
  const Index count = queries.rows.count();
  const std::vector<Index> order = order_by_cell(context, queries.points);
  Neighbors neighbors{k_, std::vector<Index>(count * k_), std::vector<double>(count * k_)};
  const Index affordable = static_cast<Index>(cost_per_batch / cost(effort));
  const Index batch =
      std::clamp(std::min(affordable, ceil_div(count, context.threads())), least_batch, most_batch);
  std::atomic<Index> done{0};
  parallel_blocks(context, count, batch, [&](Index first, Index size, int) {
    const Span<Index> members(&order[first], size);
    const auto matches = search_batch(
        context, {queries.rows.select(members), queries.points.select(members)}, effort);
    for (Index q = 0; q < size; ++q) {
      for (Index place = 0; place < k_; ++place) {
        neighbors.indices[members[q] * k_ + place] = matches[q][place].index;
        neighbors.squared_distances[members[q] * k_ + place] = matches[q][place].distance;
      }
    }
    if (count > most_batch) context.advance(real(done += size) / real(count));
  });
  return neighbors;
}

double ApproximateSearch::cost(Effort effort) const {
  const double dense = dense_value_cost * real(references_.cols());
  const double sparse =
      sparse_value_cost * real(references_.stored_values()) / real(references_.count());
  return real(effort.probes * CellTree::cell_size * own_points().cols()) +
         real(effort.shortlist) * (candidate_cost + std::min(dense, sparse));
}

// The sketches of other queries than the references are the caller's to count.
double ApproximateSearch::bytes(const Rows& references, bool sketched) {
  if (!sketched) return CellTree::bytes(references.count(), references.cols());
  const Index cols = Sketch::most_components + 1;
  return CellTree::bytes(references.count(), cols) + 8 * real(references.count() * cols) +
         Sketch::bytes(references) + (references.sparse() ? Postings::bytes(references) : 0);
}

// A batch's lists take 20 bytes for each cell probed and 48 for each candidate. Postings give
// candidates too, and have a sum for each reference. The points in hand, or the sample that a split
// is trained on, are a few thousand at most.
double ApproximateSearch::bytes_per_thread(const Rows& references, bool sketched, Effort effort) {
  constexpr Index held_points = 4096;
  const Index cols = sketched ? Sketch::most_components + 1 : references.cols();
  const Index sources = references.sparse() ? 2 : 1;
  return 8 * real(held_points * cols) +
         real(most_batch * (20 * effort.probes + 48 * sources * effort.shortlist)) +
         (references.sparse() ? 8 * real(references.count()) : 0);
}

}  // namespace tcakit
