// Cells that cover any law of one number, and move with it. Draws come from a table of their masses, and what
// is integrated out is a sum over them.
//
// A continuous law's cells are even in t, where its value, once its support is opened onto the line, is
// centre + scale * sinh(t). That takes heavy tails in a few steps. A count's cells are its values, or runs of
// them where those are too many.
#pragma once

#include "host/model/quadrature/line_transform.hpp"
#include "host/sampled/probes.hpp"

namespace pirp::sampled {

class Cells {
 public:
  /// They leave out tails of mass exp(-depth). Nothing if it is not known where the law varies.
  static std::optional<Cells> of(const Law& law, double depth);

  /// The same, with a count's runs growing from both ends of its reach, where a named law may have a peak.
  /// Any other count has a cell for each value. There must be as many cells as needed().
  static std::optional<Cells> graded(const Law& law, double depth, const Probes& probes, Index rows);

  /// How many follow the law, if a continuous one's are this wide in t.
  [[nodiscard]] Expr needed(double step) const;
  /// Of so many cells, at a place from 0 to their count.
  [[nodiscard]] Expr value(const Expr& place, const Expr& count) const;
  /// Of the cell whose middle is at this place, by the midpoint rule.
  [[nodiscard]] Expr log_mass(const Expr& middle, const Expr& count) const;
  /// Of the heavier of two more cells, one beyond each end.
  [[nodiscard]] Expr log_mass_beyond(const Expr& count) const;
  /// About the mass that lies within rounding of an end of the support, where values cannot be told apart.
  [[nodiscard]] Expr mass_lost_in_rounding() const;

 private:
  [[nodiscard]] Expr log_density_on_line(const Expr& place) const;
  /// How many of a count's values lie before this cell.
  [[nodiscard]] Expr values_before(const Expr& cell, const Expr& count) const;
  [[nodiscard]] Expr growth(const Expr& place, const Expr& count) const;

  enum class Runs { kEqual, kGrowing, kNone };

  Law law_;
  Runs runs_ = Runs::kEqual;
  model::LineTransform line_;
  Expr low_, high_;  ///< Counts, or values of t.
  Expr centre_, scale_;
  Expr detail_ = 1;  ///< How much narrower than the stretch allows for, a second bump is.
};

/// The user's own density, with its normaliser and the place of its mass. Throws InputError.
Law normalized(const Link& link, const Probes& probes);

}  // namespace pirp::sampled
