// A model's Fisher information for large n, averaged over its nuisance parameters.
#pragma once

#include "host/asymptotics/fisher.hpp"
#include "host/numerics/search.hpp"

namespace pirp::limits {

/// Every combination of one node from each rule. Their points are joined in order.
Cubature product(const std::vector<Cubature>& rules);

/// Narrows the instance's region to the likely values of its nuisance parameters, and returns the likeliest.
/// Throws InputError if a law is invalid there.
model::Values check_laws(model::Instance& instance);

class Asymptotics {
 public:
  /// A grid counts as its whole range. Throws NoAnswer, or InputError where a law is invalid.
  Asymptotics(const model::Spec& spec, const model::Setting& setting, const RunContext& context);
  Asymptotics(const Asymptotics&) = delete;
  Asymptotics& operator=(const Asymptotics&) = delete;
  ~Asymptotics() = default;

  [[nodiscard]] const model::Instance& instance() const { return instance_; }
  [[nodiscard]] const RunContext& context() const { return context_; }
  [[nodiscard]] const Domain& domain() const { return instance_.domain; }
  [[nodiscard]] const Fisher& fisher() const { return *fisher_; }
  [[nodiscard]] const std::vector<Point>& probes() const { return probes_; }
  [[nodiscard]] std::string describe(const Point& point) const;

  /// The logarithm of the unnormalised PIRP.
  [[nodiscard]] double log_paper(const Point& point) const;
  /// The mean of half the logarithm of |J_TS| / |J_S|, where J_S is cut down to `side_axes`.
  [[nodiscard]] double log_ratio(const Point& point, model::Mask side_axes = 0) const;

  /// What S, or T and S, settle on, at the lowest or the highest likely values of the nuisance parameters.
  [[nodiscard]] Map centres(bool side_only, bool highest = false) const;
  /// Two points that S, or T and S, cannot tell apart, if a search finds any.
  [[nodiscard]] std::optional<std::pair<Point, Point>> confusion(bool side_only) const;

  /// The ranks at almost every point.
  int both_rank = 0, side_rank = 0, paper_rank = 0;
  model::Mask side_axes = 0;  ///< The parameters of interest in which J_S is not 0.
  model::Mask hidden = 0;     ///< The parameters that are integrated out.
  /// Why log_paper() or log_ratio() is of no use. Empty where it is sound.
  std::string paper_trouble, ratio_trouble;

 private:
  /// Of the nuisance parameters, on Gauss's nodes or else on a grid's, which also follow a pole.
  [[nodiscard]] Cubature nuisance_rule(int level, bool gauss) const;
  [[nodiscard]] model::Values values_at(const Point& point, Index node) const;
  /// Finds the ranks, and returns numbers that stand for the information.
  std::vector<double> survey();
  void refine_information(const model::Values& typical);
  void refine_nuisance();

  model::Spec spec_;
  model::Instance instance_;
  const RunContext& context_;
  std::vector<Point> probes_;
  std::unique_ptr<Fisher> fisher_;
  Cubature nuisance_, likely_;
  bool ranks_vary_ = false;
};

}  // namespace pirp::limits
