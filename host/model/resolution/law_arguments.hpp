// The quantities through which alone a model's laws depend on its variables, and what a change of each is
// worth.
//
// For a named law they are its arguments, and the worth is the root of its Fisher information. For any other
// they are the largest parts of its density that are free of its own variable, and the information is
// integrated.
#pragma once

#include "host/model/laws/law.hpp"
#include "host/numerics/interval.hpp"

namespace pirp::model {

class LawArguments {
 public:
  /// Keeps what depends on the variables in `wanted`. `bounds` holds the range of each variable.
  LawArguments(Mask wanted, std::span<const numerics::Interval> bounds) : wanted_(wanted), bounds_(bounds) {}

  /// The law of `draws` independent draws.
  void add(const Law& law, double draws);
  /// A density may have features that involve its own variable too. This adds its root at some values that it
  /// is likely to take at `at`.
  void add_density_at_likely_values(const Law& law, double draws, const Values& at);
  /// Something else that must be resolved, of which one unit counts as `rate` standard errors.
  void add(const Expr& quantity, double rate);

  [[nodiscard]] const std::vector<Expr>& expressions() const { return expressions_; }

  /// About how many standard errors the law moves as argument j does by `amount`, near these variables.
  [[nodiscard]] double distance(int j, double amount, const Values& at) const {
    return distances_[j](amount, at);
  }

 private:
  using Distance = std::function<double(double amount, const Values& at)>;

  /// A place at which the origin is cut counts as much as a shift of it.
  void add_through_origin(const Law& law, double draws);
  bool add_with_closed_information(const Law& law, double draws);
  void add_with_integrated_information(const Law& law, double draws);
  void keep(const Expr& expr, Distance distance);

  Mask wanted_;
  std::span<const numerics::Interval> bounds_;
  std::vector<Expr> expressions_;
  std::vector<Distance> distances_;
};

}  // namespace pirp::model
