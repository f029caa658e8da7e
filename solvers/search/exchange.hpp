// The steps of a search on one set of sampled columns.
#pragma once

#include "solvers/problem.hpp"
#include "solvers/search/ascents.hpp"

namespace pirp::search {

/// What lasts from one set of columns to the next.
struct SearchState {
  DiscreteMeasure atoms;
  Prices prices;
  Table cheapest;  ///< With these among the atoms, the budgets can always be kept.
  /// On the columns, as of the last search: the information, and how far the highest R stood above it.
  double information = 1, gap = kInfinity;
  Index passes = 0, newton_steps = 0;
};

class Exchange {
 public:
  /// Draws the columns from the state's atoms. Keeps references.
  Exchange(SampledModel& model, const ColumnSettings& settings, const Goal& goal, Random& random,
           const RunContext& context, SearchState& state);

  /// Moves the atoms and their weights, and thins them. Returns the gain. To `close` the gap, it goes on
  /// until no atom's R stands out.
  double move_atoms(bool closes);
  /// Sets the information and the gap, and returns the summits that are worth taking in.
  Table find_summits();
  void take_in(const Table& summits);

  /// Those of the points that the columns can say nothing of.
  [[nodiscard]] Table strangers(const Table& points) const { return columns_.strangers(points); }
  /// Of one pass.
  [[nodiscard]] double cells() const { return columns_.cells(around_); }
  std::unique_ptr<Channel> channel(const Table& points) {
    return columns_.channel(points, columns_.neighbourhood(points));
  }

 private:
  [[nodiscard]] double allowed() const;
  Ascended ascend(int steps, double most_excess);
  void thin(std::span<const double> excesses);
  /// The best weights on the atoms, within the budgets.
  void weigh(double tolerance);
  Table shortlisted(Table starts);
  void add_atoms(const Table& points, double weight);
  /// For what is kept beside the atoms.
  void keep_only(std::span<const Index> rows);

  SampledModel& model_;
  ColumnSettings settings_;
  const Goal& goal_;
  Random& random_;
  const RunContext& context_;
  SearchState& state_;
  DiscreteMeasure& atoms_;
  SampledColumns columns_;
  Neighbourhood around_;
  std::vector<LocalMetric> metrics_;
};

}  // namespace pirp::search
