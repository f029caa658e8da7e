// The ordered reference prior of Berger and Bernardo (1992, Biometrika 79, 25-37). From the last group of
// parameters back to the first,
//
//     pi(theta_j | theta_1 ... theta_j-1)  is proportional to  exp E[log h_j / 2 | theta_1 ... theta_j].
//
// The mean is over the later groups, under the priors just found, and each conditional is normalised over its
// own range. A stated prior takes the place of its line. Where a conditional is improper, its mass and the
// means under it are limits of growing boxes, relative to those at an anchor.
//
// The work is done in positions, a block at a time. What a block does not depend on stays at the anchor.
#pragma once

#include <map>

#include "host/asymptotics/ordered/blocks.hpp"
#include "host/numerics/line_density.hpp"

namespace pirp::asymptotics {

class OrderedPrior {
 public:
  /// Of the parameters from `first` to before `end`, given those before them. The information may be null if
  /// none of them follows a rule. Throws NotComputable. It refers to the context.
  OrderedPrior(std::shared_ptr<const OpenParameters> parameters,
               std::shared_ptr<const GroupInformation> information, int first, int end,
               const RunContext& context);
  OrderedPrior(const OrderedPrior&) = delete;
  OrderedPrior& operator=(const OrderedPrior&) = delete;
  ~OrderedPrior() = default;

  [[nodiscard]] const OpenParameters& parameters() const { return *parameters_; }
  [[nodiscard]] const GroupInformation* information() const { return information_.get(); }
  [[nodiscard]] const Point& anchor() const { return anchor_; }
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] const Block& block_of(int parameter) const { return blocks_[block_numbers_[parameter]]; }

  // Below, `end` takes in the parameters before it: those of interest, say, or all.

  /// Where a block is too dear to normalise, this looks along its axes for a divergence, which may take
  /// longer than all else.
  [[nodiscard]] std::optional<bool> is_proper(int end) const;
  /// The same as is_proper(end) == true, but at once.
  [[nodiscard]] bool is_shown_proper(int end) const;
  /// Otherwise each factor that is not is 1 at the middle of its positions.
  [[nodiscard]] bool is_normalized(int end) const;
  /// Of one value, as in StatedInformation::work().
  [[nodiscard]] double work(int end) const;
  /// At values of the first parameters. It is minus infinity outside their ranges. Throws NotComputable.
  [[nodiscard]] double log_density(std::span<const double> values) const;

  // These take positions, and give densities of positions. They throw NotComputable.

  /// Before it is normalised.
  [[nodiscard]] double log_kernel(const Block& block, const Point& positions) const;
  /// What is taken from that. It depends only on the block's parents.
  [[nodiscard]] double log_mass(const Block& block, const Point& positions) const;
  /// The prior of one parameter, given the positions before it.
  [[nodiscard]] std::shared_ptr<const LineDensity> line(int parameter, const Point& positions) const;
  /// Of a function of one parameter's position that may take integrals.
  [[nodiscard]] LineSetting line_setting(int parameter, bool is_nested) const;

 private:
  struct Status {
    std::optional<bool> is_proper;
    bool is_normalized = false;
    bool has_line = false;          ///< Its only member has no parents, and has been followed into its tails.
    bool needs_boxes = false;       ///< Its kernel is a limit of them.
    bool has_untried_axes = false;  ///< One of them may yet show that it is improper.
    double log_constant = 0;        ///< Its mass at the anchor, or what stands in for that.
  };

  [[nodiscard]] const Status& status_of(const Block& block) const {
    return statuses_[&block - blocks_.data()];
  }
  [[nodiscard]] double kernel_work(const Block& block) const;
  [[nodiscard]] Point anchored(const Point& positions, std::span<const int> kept) const;
  [[nodiscard]] double mean_of_root(const Block& block, Point positions, std::size_t depth) const;
  /// Of the line of this member, or if that is improper, relative to the anchor's.
  [[nodiscard]] double log_line_mass(int member, const Point& positions) const;
  [[nodiscard]] bool is_proper_at_anchor(int parameter) const;
  /// The kernel of a block with one member, which may come from a tail.
  [[nodiscard]] double log_on_line(const Block& block, const Point& positions) const;
  [[nodiscard]] double log_block_density(const Block& block, const Point& positions) const;
  /// The same, from memory if it takes a mean and has been asked for before.
  [[nodiscard]] double kept_block_density(const Block& block, const Point& positions) const;
  [[nodiscard]] double log_density_inside(const Point& positions, int end) const;

  // The parts of the constructor and of is_proper(), in settle_blocks.cpp.
  void settle(const Block& block, Status& status);
  void refuse_nested_boxes(const Block& block, Status& status) const;
  void try_to_normalize(const Block& block, Status& status) const;
  void try_remaining_axes() const;
  [[nodiscard]] bool diverges_along_an_axis(const Block& block) const;
  [[nodiscard]] double log_mass_within_cuts(const Block& block) const;
  [[nodiscard]] double log_kernel_in_middle(const Block& block) const;

  std::shared_ptr<const OpenParameters> parameters_;
  std::shared_ptr<const GroupInformation> information_;
  const RunContext& context_;
  Point anchor_;
  std::vector<Block> blocks_;
  mutable std::vector<Status> statuses_;
  std::vector<int> block_numbers_;  ///< Of each parameter.
  /// By a parameter, or a block's first, and the positions on which the entry depends.
  mutable std::map<std::pair<int, Point>, std::shared_ptr<const LineDensity>> lines_;
  mutable std::map<std::pair<int, Point>, double> block_densities_;
  mutable double work_left_ = kInfinity;
};

/// The work that was allowed has been spent.
class OutOfReach : public NotComputable {
 public:
  OutOfReach() : NotComputable("its integrals over the nuisance parameters would take too long") {}
};

/// A value of the function, where a failure that only marks the end of what can be computed gives NaN.
double value_or_nan(const LineFunction& function, double position);

/// In units of one value of the integrand: about what one integral takes, with the search of its tails.
inline constexpr double kValuesPerLine = 80;

}  // namespace pirp::asymptotics
