// A member of a batch, ready to be discretised at any resolution.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "common/run_context.hpp"
#include "host/discretize/assemble.hpp"
#include "host/model/joint.hpp"
#include "host/model/resolution/resolver.hpp"

namespace pirp::model {

/// Every member of the model's batch, n varying fastest. Throws InputError.
std::vector<Setting> batch(const Spec& spec);
/// The numbers by which settings are dealt out to ranks. With `by_series`, those that differ only in n share
/// one.
std::vector<Index> member_numbers(std::span<const Setting> settings, bool by_series);
/// The settings that fall to one rank.
std::vector<Setting> share_of(std::vector<Setting> settings, Share share, bool by_series = false);

/// What tells a member from the others, apart from n, without the work of building it.
Named<double> batch_values(const Spec& spec, const Setting& setting);

struct Resolution {
  double fineness = 2;      ///< As in OutputGrid::nodes().
  std::vector<int> levels;  ///< How often each discretised variable has been refined. Missing ones are 0.
  /// Ascending values of the only parameter of interest, at which Experiment::jumps() are resolved exactly.
  std::vector<double> anchors;

  /// A first guess, which is usually enough for a smooth law.
  static Resolution for_tolerance(double tolerance);
  [[nodiscard]] int level(int variable) const { return variable < std::ssize(levels) ? levels[variable] : 0; }
  [[nodiscard]] Resolution refined(int variable, int steps = 1) const;
};

/// Something that is discretised: a continuous output, or the prior of a nuisance parameter.
struct DiscretizedVariable {
  std::string name;
  bool rough = false;  ///< A level doubles the nodes, and may only halve the error.
  /// The mass over which the model has features that no affordable nodes resolve. It counts as error.
  double unresolved = 0;
};

/// A model's channel at one resolution. It refers to its Experiment.
struct Discretized {
  using Rows = std::function<std::unique_ptr<Channel>(Backend&, const Table& points)>;
  Rows rows;  ///< One row per point. A point where a law is invalid is an InputError.
  Index columns = 0;
  Index work_per_cell = 1, work_per_row = 0;  ///< Of building, in vector operations, roughly.
  /// Each averaged nuisance parameter and statistic, with its value in every group.
  Coordinates groups;
  std::vector<Index> group_ends;  ///< The column after each group's last.
  bool is_one_program = false;    ///< `rows` is a single Backend::build().
};

class Experiment {
 public:
  /// Keeps a reference to `spec`. Throws InputError, at once if a law is invalid in much of the range.
  /// A stop of the context leaves features unresolved, which counts against any result.
  Experiment(const Spec& spec, const Setting& setting, const RunContext& context = {});
  Experiment(const Experiment&) = delete;
  Experiment& operator=(const Experiment&) = delete;
  ~Experiment() = default;

  [[nodiscard]] const Instance& instance() const { return instance_; }
  [[nodiscard]] const Joint& joint() const { return joint_; }
  /// The extents of the parameters and the outputs.
  [[nodiscard]] const Region& region() const { return instance_.region; }
  /// Empty where the channel is exact.
  [[nodiscard]] const std::vector<DiscretizedVariable>& discretized_variables() const {
    return discretized_variables_;
  }

  [[nodiscard]] const std::optional<SoleArgument>& sole_argument() const { return sole_argument_; }
  /// For a scan. Where there is a sole argument, it is only made on demand.
  [[nodiscard]] Domain partitioned_domain(const RunContext& context) const;

  /// The places of the densities' jumps and kinks, if there is a jump that moves with the only parameter of
  /// interest, that parameter is a whole range, and nothing else moves them.
  [[nodiscard]] std::vector<Expr> jumps() const;

  /// Throws CannotDiscretize, with the file's name, if the channel is past a limit.
  [[nodiscard]] Discretized discretize(const Resolution& resolution) const;
  /// Whether the values that statistics are fixed at are impossible there, so that the row is a limit.
  [[nodiscard]] bool is_limiting(std::span<const double> point) const;

 private:
  using OutputGrids = std::vector<std::optional<OutputGrid>>;  ///< One per output, unless it is fixed.

  void resolve_domain(const Resolver& resolver);
  void resolve_nuisance(int variable, const Resolver& resolver);
  void resolve_parent(const Output& output, OutputGrid& grid, const Resolver& resolver);
  void make_output_grids(const Resolver& resolver);
  void condition_on_fixed_statistics();
  [[nodiscard]] std::vector<Factor> factors(const OutputGrids& grids,
                                            const std::vector<Dimension>& dimensions) const;
  /// These two take their levels from the discretised variable `next` on, and advance it.
  std::vector<Dimension> nuisance_dimensions(const Resolution& resolution, int& next,
                                             Named<Expr>& labels) const;
  static double fineness_of(const OutputGrid& grid, const Resolution& resolution, int& next);
  [[nodiscard]] Discretized::Rows rows_of(Assembly assembly) const;
  [[nodiscard]] Discretized discretize_chain(const Resolution& resolution) const;
  [[nodiscard]] Discretized discretize_sums(const Sums& sums, const OutputGrid& grid,
                                            const Resolution& resolution) const;
  /// Throws if the grid of an output missed where its law lies at one of these points.
  void check_coverage(const Table& points) const;
  [[noreturn]] void explain_invalid_row(std::span<const double> point) const;
  /// Of variables that only the rows and blocks set, which cannot tilt a block's law.
  [[nodiscard]] bool is_constant_in_block(Mask variables) const;

  Instance instance_;
  Joint joint_;
  std::optional<SoleArgument> sole_argument_;
  std::vector<int> nuisances_;                      ///< The parameters not of interest that some law uses.
  std::map<int, std::vector<Expr>> moving_breaks_;  ///< Of those that are integrated out.
  OutputGrids grids_;
  std::vector<DiscretizedVariable> discretized_variables_;
  std::vector<std::pair<Function, const Formula*>> overflows_;  ///< Of the laws that only the row sets.
  bool tilted_ = false;  ///< A fixed statistic changes the law of something else that is random.
  Expr log_evidence_;    ///< Of the fixed statistics, and of all the outputs if those are tilted.
};

}  // namespace pirp::model
