// Rows for sums of a sample, from the back end's convolutions of one draw's law.
#pragma once

#include <memory>
#include <vector>

#include "common/backend.hpp"
#include "host/discretize/lattice.hpp"

namespace pirp::model {

/// A row that is conditioned on a value too rare for Fourier inversion to resolve.
struct RareCondition : InvalidRow {
  using InvalidRow::InvalidRow;
};

class SumRows {
 public:
  /// A row of draws has `blocks` * `terms` laws side by side, each scaled to its weight. Those of one
  /// block are mixed. Throws CannotDiscretize.
  SumRows(std::vector<LatticeAxis> axes, SumProgram program, Index blocks, Index terms);

  [[nodiscard]] Index columns() const { return std::ssize(groups_); }
  /// The values of the averaged sums in each group of one block. Others are 0.
  [[nodiscard]] Table group_values() const;
  /// One row for each row of `draws`.
  [[nodiscard]] std::unique_ptr<Channel> operator()(Backend& backend, Channel& draws) const;

 private:
  using Cells = std::vector<std::pair<Index, double>>;
  /// Appends the cells of one periodic law, placed around its mean.
  void unwrap(const double* masses, const double* periodic, double weight, Cells& cells) const;

  std::vector<LatticeAxis> axes_;  ///< As many as the program has.
  SumProgram program_;
  Index blocks_, terms_, block_columns_ = 1, group_columns_ = 1;
  std::vector<std::int32_t> groups_;
};

}  // namespace pirp::model
