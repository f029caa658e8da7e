// The information over n, as n grows, where it is a sum over the laws: that of one draw, or else that of the
// statistics that use n, at a huge n.
#pragma once

#include "host/asymptotics/stated/formula.hpp"

namespace pirp::asymptotics {

class GrowingInformation {
 public:
  /// In the statistics with this role, each given those before it. Each level takes a larger n and finer
  /// quadrature. Where nothing uses n, it is the information in one repetition of the experiment, if that
  /// `is_repeated`. Throws NotComputable.
  GrowingInformation(const model::Instance& instance, model::Role role, bool covers_nuisances, int level,
                     const RunContext& context, bool is_repeated = false);
  GrowingInformation(const GrowingInformation&) = delete;
  GrowingInformation& operator=(const GrowingInformation&) = delete;
  ~GrowingInformation() = default;

  /// Where it is no such sum, this can stand in. It must be of one draw.
  void replace_by(std::unique_ptr<StatedInformation> of_draw) { information_ = std::move(of_draw); }
  [[nodiscard]] bool exists() const { return information_ != nullptr; }
  /// Whether every law has predictors that are linear in the parameters.
  [[nodiscard]] bool is_linear() const;
  /// Of the information itself, which is that in root() times size().
  [[nodiscard]] std::optional<InformationFormula> formula() const {
    return information_formula(large_, query_);
  }
  [[nodiscard]] double size() const { return size_; }
  [[nodiscard]] const StatedInformation& stated() const { return *information_; }

  [[nodiscard]] Table root(std::span<const double> parameters) const;
  [[nodiscard]] std::vector<double> signature(std::span<const double> parameters) const;

 private:
  model::Instance large_;
  InformationQuery query_;
  double size_ = 1;
  const RunContext& context_;
  std::unique_ptr<StatedInformation> information_;
};

/// Which of the instance's parameters the statistics that pass a test depend on, directly or through others.
std::vector<bool> parameters_behind(const model::Instance& instance,
                                    const std::function<bool(const model::Statistic&)>& is_chosen);

}  // namespace pirp::asymptotics
