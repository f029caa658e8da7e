// A likelihood as a search uses it near some points: on the few directions that its coefficients vary in.
//
// The coefficients of a regression span as many directions as it has parameters, however many rows it has,
// and those of a sloppy model hardly more than the data can see. With each feature b scaled by its spread,
//
//     a . b  =  (a - mean a) . centre  +  U (a - mean a) . U (b - centre)  +  what is the same for all
//     points,
//
// where the rows of U are those directions.
#pragma once

#include "host/sampled/compiled_likelihood.hpp"
#include "solvers/search/sampled_model.hpp"

namespace pirp::sampled {

/// The parameters that are integrated out.
struct HiddenParameters {
  std::vector<int> numbers;
  ProductPrior prior;
};

class ProjectedSimulator final : public search::Simulator {
 public:
  /// Keeps references to the first four. The directions serve `points`.
  ProjectedSimulator(const Chain& chain, const Domain& domain, CompiledLikelihood& likelihood,
                     const HiddenParameters& hidden, DiscreteMeasure nodes, Table points, double accuracy);

  Table coefficients(const Table& points, Table* slopes) override;
  search::Sources sources_on_nodes(const Table& points, std::uint64_t seed) override;
  search::Sources sources_from_prior(const Table& points, int count, std::uint64_t seed) override;

 private:
  void find_projection(const Table& coefficients, double accuracy);
  void find_axes(const Table& coefficients);
  /// A list for each node at each point. Its constant lacks the logarithm of the node's share, which is
  /// returned beside it.
  std::pair<Table, std::vector<double>> lists(const Table& points, const DiscreteMeasure& nodes,
                                              Table* slopes);
  /// From a table whose rows each hold so many numbers for every coefficient.
  [[nodiscard]] Table projected(const Table& whole, int each, bool is_centred) const;
  /// Draws from the prior at one point, as lists() gives them, that are enough to take `count` from.
  std::pair<Table, std::vector<double>> drawn_lists(const Table& point, Index count, std::uint64_t seed);

  const Chain& chain_;
  const Domain& domain_;
  CompiledLikelihood& likelihood_;
  const HiddenParameters& hidden_;
  DiscreteMeasure nodes_;
  std::vector<double> mean_;
  Table directions_;  ///< They give the projected coefficients from the whole ones.
};

}  // namespace pirp::sampled
