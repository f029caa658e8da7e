#include "host/estimate/bins.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace pirp::estimate {
namespace {

double pairs_among(double count) { return count * (count - 1) / 2; }

/// For each column, its pairs of observations that have the same input.
std::vector<double> matching_pairs(const CountTable& table) {
  std::vector<double> pairs(table.columns());
  for (const auto& cell : table.cells) pairs[cell.column] += pairs_among(cell.count);
  return pairs;
}

/// Whether observations in one column of `fine` share their input more often than those in one bin of it do.
bool merging_hides_dependence(const CountTable& fine, std::span<const Code> bin_of,
                              const CountTable& merged) {
  constexpr double kStandardErrors = 4;  // A dozen widths are tried, and chance should refine none.
  const std::vector<double> fine_totals = fine.column_totals(), fine_matches = matching_pairs(fine);
  const std::vector<double> totals = merged.column_totals(), matches = matching_pairs(merged);
  double excess = 0, variance = 1;
  for (Index j = 0; j < fine.columns(); ++j) {
    const double pairs = pairs_among(fine_totals[j]), in_bin = pairs_among(totals[bin_of[j]]);
    if (pairs == 0) continue;
    const double share = matches[bin_of[j]] / in_bin;
    excess += fine_matches[j] - pairs * share;
    variance += pairs * (1 - pairs / in_bin) * share * (1 - share);
  }
  return excess > kStandardErrors * std::sqrt(variance);
}

/// Halves the bins, from two observations in each down to `least` in all, for as long as that hides nothing.
Index bins_needed(const CountTable& values, Index least, const RunContext& context) {
  constexpr Index kLeastInBin = 4;  // Fewer observations make too few pairs to show what a bin hides.
  const auto total = static_cast<Index>(values.total());
  if (values.columns() <= least || total <= kLeastInBin * least) return total;
  auto bins = static_cast<Index>(std::bit_floor<std::uint64_t>(total - 1));
  CountTable merged;
  for (const CountTable* fine = &values; bins >= least; bins /= 2, fine = &merged) {
    context.throw_if_stopped();
    const std::vector<Code> bin_of = quantile_bins(*fine, bins);
    CountTable coarse = merge_columns(*fine, bin_of);
    // What the last useful halving shows, the next one would in a larger sample.
    if (merging_hides_dependence(*fine, bin_of, coarse)) return 4 * bins;
    merged = std::move(coarse);
  }
  return least;
}

class TreeWalk {
 public:
  TreeWalk(const Sample& sample, const RunContext& context)
      : outputs_(sample.outputs), context_(context), places_(sample.rows()) {
    std::vector<Keyed> rows(sample.rows());
    for (Code i = 0; i < sample.rows(); ++i) rows[i].row = i;
    visit(rows, 0, 0);
  }

  std::vector<Code> take_places() { return std::move(places_); }

 private:
  struct Keyed {
    double value;
    Code row;
  };

  /// Cuts at the median of each output in turn. `tied` is how many of the last outputs had only one value.
  void visit(std::span<Keyed> rows, size_t output, size_t tied) {
    constexpr size_t kRowsWorthAPoll = 1 << 12;
    if (rows.size() <= 1 || tied == outputs_.size()) {
      for (const Keyed& one : rows) places_[one.row] = next_place_;
      next_place_ += rows.empty() ? 0 : 1;
      return;
    }
    if (rows.size() > kRowsWorthAPoll) context_.throw_if_stopped();
    for (Keyed& one : rows) one.value = outputs_[output].values[one.row];
    const auto middle = rows.begin() + std::ssize(rows) / 2;
    std::ranges::nth_element(rows, middle, {}, &Keyed::value);
    const double median = middle->value;
    const auto ties =
        std::partition(rows.begin(), middle, [&](const Keyed& one) { return one.value < median; });
    const auto above =
        std::partition(middle, rows.end(), [&](const Keyed& one) { return one.value == median; });
    const size_t next = (output + 1) % outputs_.size();
    visit({rows.begin(), ties}, next, 0);
    if (above - ties == 1) return visit({ties, rows.end()}, next, 0);
    visit({ties, above}, next, tied + 1);
    visit({above, rows.end()}, next, 0);
  }

  const std::vector<ObservedColumn>& outputs_;
  const RunContext& context_;
  std::vector<Code> places_;
  Code next_place_ = 0;
};

}  // namespace

Binned gather_into_bins(const CountTable& values, const RunContext& context) {
  constexpr Index kLeastBinsPerInput = 2, kNarrower = 8, kMostNarrowCells = 1 << 21;
  // With about sqrt(N) bins, what binning loses of a smooth law and the noise that it lets in both fall as
  // fast as the standard error. A power of two makes the bins nest, and makes them the cells of a tree.
  const auto root = static_cast<Index>(std::sqrt(values.total() * static_cast<double>(values.strata()) / 2));
  const auto least = static_cast<Index>(
      std::bit_ceil<std::uint64_t>(larger(root, kLeastBinsPerInput * values.inputs * values.strata())));
  const Index wide = bins_needed(values, least, context);
  const Index most = larger(least, kMostNarrowCells / values.inputs);
  const Index narrow =
      smaller(larger(kNarrower * least, 2 * wide), values.columns() <= most ? INT64_MAX : most);
  const auto binned = [&](Index bins, std::span<const double> weights) {
    const bool keeps_all = values.columns() <= least || static_cast<double>(bins) >= values.total();
    return keeps_all ? values : merge_columns(values, quantile_bins(values, bins, weights));
  };
  return {binned(narrow, {}), binned(wide, balancing_weights(values.input_totals()))};
}

std::vector<Code> places_along_tree(const Sample& sample, const RunContext& context) {
  return TreeWalk(sample, context).take_places();
}

}  // namespace pirp::estimate
