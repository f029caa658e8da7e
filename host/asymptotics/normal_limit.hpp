// A law that becomes normal as n grows, to first order around its centre.
#pragma once

#include "host/model/laws/law.hpp"

namespace pirp::asymptotics {

/// n itself is a variable here, in a place that no law uses.
inline constexpr int kSize = model::kSegmentWeight;

class NormalLimit {
 public:
  /// How many standard errors the statistic moves per unit of each column, over the root of n. Each is its
  /// factor times the exponential of its exponent, which is 0 but far in a tail.
  struct Slopes {
    std::array<double, model::kFirstScratch> factors{}, exponents{};
    double standard_error = 0;  ///< 0 where it is unbounded.
  };

  /// `columns` are variables, and `counts` those of the statistics that grow with n.
  NormalLimit(const model::Law& law, std::span<const int> columns, model::Mask counts);

  [[nodiscard]] const expr::Expr& centre() const { return centre_; }
  /// In the first `unknowns` columns, information that stays bounded as n grows gives 0.
  [[nodiscard]] Slopes slopes(const model::Values& values, Index unknowns) const;

 private:
  void retake_in_logarithms(model::Values values, Index unknowns, Slopes& slopes) const;

  expr::Expr centre_;
  bool has_variance_ = false;  ///< It is a count, whose variance has a closed form.
  std::vector<bool> moves_;    ///< With each column.
  /// The root of the precision, and then the centre's slope in each column.
  expr::Function plain_;
  /// The logarithm of the size of each of the Slopes, and then the sign of each.
  expr::Function logarithms_;
};

}  // namespace pirp::asymptotics
