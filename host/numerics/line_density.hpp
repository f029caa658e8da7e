// A density on the whole line that need not be integrable, and can be computed only within some reach.
//
// Beyond that it is continued by its tails, which also decide whether it is proper. Integrals are taken on
// Gauss-Legendre panels in t, which are halved where the last terms of their series are large, or where the
// logarithm shows a peak between two nodes. If both tails are those of a half-integer power, the position is
// 2 log tan(pi t / 2), which makes the ends smooth. Otherwise it is sinh t.
#pragma once

#include <array>
#include <vector>

#include "host/numerics/not_computable.hpp"
#include "host/numerics/tail.hpp"

namespace pirp::numerics {

/// The density is proper, but too much of its mass lies where it is only continued.
class MassOutOfReach : public NotComputable {
 public:
  MassOutOfReach() : NotComputable("too much of a prior's mass lies where its density cannot be computed") {}
};

struct LineSetting {
  double start = 0;               ///< Any position in no special place.
  std::array<double, 2> reach{};  ///< The low one, and the high one.
  std::vector<double> edges;      ///< Of narrow features.
  double tolerance = 0;           ///< Of interpolation. That of a smooth integral is about its square.
  double depth = kDeepestFall;    ///< How far below its peak the density is followed.
  /// Past such a fall, another peak is looked for over so many times the distance that the fall took.
  int valley_widths = 0;
};

class LineDensity {
 public:
  /// Throws NotComputable if the function is nowhere finite.
  LineDensity(LineFunction log_density, LineSetting setting);

  [[nodiscard]] const LineSetting& setting() const { return setting_; }
  [[nodiscard]] const Tail& tail(int side) const { return tails_[side < 0 ? 0 : 1]; }
  /// As far as the tails tell.
  [[nodiscard]] std::optional<bool> is_proper() const;
  /// Unnormalised. It is NaN beyond a tail that is not settled, unless that has no mass.
  [[nodiscard]] double log_at(double position) const;

  // These throw NotComputable if the integral cannot be had.

  /// A tail that is not integrable is left out from its edge on.
  [[nodiscard]] double log_mass() const;
  /// The density must be proper.
  [[nodiscard]] double mean(const LineFunction& function) const;

 private:
  static constexpr int kNodes = 16;
  using NodeValues = std::array<double, kNodes>;
  struct Piece {
    double from, to;
    NodeValues logs;    ///< Of the density of t.
    NodeValues values;  ///< Of the function whose mean is wanted.
    double mass = 0, moment = 0, error = 0;
  };
  using Pieces = std::vector<Piece>;

  void find_start();
  bool fit_power_tails();
  Tail last_tail(double reach);
  /// A place near the next peak, if there is one.
  std::optional<double> across_valley(const Tail& tail, double from, double reach);
  [[nodiscard]] double position(double t) const;
  [[nodiscard]] std::vector<double> first_ends() const;
  [[nodiscard]] Piece measure(double from, double to) const;
  /// Sets the pieces' sums, in units of exp(peak), and returns that peak. `fill` sets their values.
  double refine(Pieces& pieces, const std::function<void(Piece&)>& fill) const;
  static double weigh(Pieces& pieces);
  /// A node without a value may have as much mass as the nearest ones that have one, which counts as error.
  static void add_undefined_mass(Pieces& pieces, double peak);
  static std::vector<bool> hidden_peaks(const Pieces& pieces, double peak);

  LineFunction log_density_;
  LineSetting setting_;
  std::array<Tail, 2> tails_;
  bool has_power_tails_ = false;
  mutable Pieces pieces_;
  mutable std::optional<double> log_mass_;
};

}  // namespace pirp::numerics
