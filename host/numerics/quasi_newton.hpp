// The limited-memory BFGS update (Nocedal 1980), for an ascent that has a preconditioner of its own.
#pragma once

#include <deque>
#include <functional>

#include "host/numerics/vectors.hpp"

namespace pirp::numerics {

class QuasiNewton {
 public:
  /// Turns a gradient into a step, in place.
  using Preconditioner = std::function<void(std::span<double>)>;

  /// Until it has seen a step, it takes `first_scale` times the preconditioner's.
  QuasiNewton(std::size_t memory, double first_scale) : memory_(memory), first_scale_(first_scale) {}

  [[nodiscard]] bool is_fresh() const { return pairs_.empty(); }
  void forget() { pairs_.clear(); }

  /// A step along which the function is not concave teaches nothing.
  void remember(std::span<const double> from, std::span<const double> to,
                std::span<const double> old_gradient, std::span<const double> new_gradient) {
    Pair pair{{from.begin(), from.end()}, {new_gradient.begin(), new_gradient.end()}};
    std::ranges::transform(to, from, pair.step.begin(), std::minus());
    std::ranges::transform(old_gradient, new_gradient, pair.fall.begin(), std::minus());
    pair.curvature = dot(pair.step, pair.fall);
    if (!(pair.curvature > 0)) return;
    if (pairs_.size() == memory_) pairs_.pop_back();
    pairs_.push_front(std::move(pair));
  }

  [[nodiscard]] std::vector<double> step(std::span<const double> gradient,
                                         const Preconditioner& precondition) const {
    std::vector<double> found(gradient.begin(), gradient.end()), shares;
    const auto add = [&](double scale, const std::vector<double>& vector) {
      for (std::size_t k = 0; k < found.size(); ++k) found[k] += scale * vector[k];
    };
    for (const Pair& pair : pairs_)
      add(-shares.emplace_back(dot(pair.step, found) / pair.curvature), pair.fall);
    precondition(found);
    const double factor = scale(precondition);
    for (double& entry : found) entry *= factor;
    for (std::size_t i = pairs_.size(); i-- > 0;)
      add(shares[i] - dot(pairs_[i].fall, found) / pairs_[i].curvature, pairs_[i].step);
    return found;
  }

 private:
  struct Pair {
    std::vector<double> step, fall;
    double curvature = 0;
  };

  [[nodiscard]] double scale(const Preconditioner& precondition) const {
    if (pairs_.empty()) return first_scale_;
    std::vector<double> image = pairs_[0].fall;
    precondition(image);
    const double length = dot(image, pairs_[0].fall);
    return length > 0 ? pairs_[0].curvature / length : first_scale_;
  }

  std::size_t memory_;
  double first_scale_;
  std::deque<Pair> pairs_;  ///< The latest first.
};

}  // namespace pirp::numerics
