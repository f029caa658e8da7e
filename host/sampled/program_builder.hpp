// Compiles formulas with two sides into a SampledProgram, and the map from a point to its coefficients.
#pragma once

#include <map>

#include "common/sampled_program.hpp"
#include "host/sampled/point_map.hpp"

namespace pirp::sampled {

class ProgramBuilder {
 public:
  explicit ProgramBuilder(RandomVectors vectors);

  RandomVectors vectors;

  /// Adds a term of the log-likelihood, summed over the plate. Unless it `separates`, all of it is a
  /// remainder. Every term comes before every draw.
  void add_term(const Expr& log_density, const Plate& plate, bool separates);
  /// Sets the elements `target` of a random vector.
  void add_draw(const Expr& target, const Expr& value, const Plate& plate);
  /// Sets them to quantiles. The cells' mass is a formula in the element `uniform`, which stands for a
  /// middle. Their number is an element, or does not use the data.
  void add_inversion(const Expr& target, const Expr& mass, const Expr& uniform, const Expr& cells,
                     int usual_cells, const Plate& plate);
  /// Makes every likelihood of a data set NaN if one of these elements is, whatever the terms make of it.
  void require_defined(const Expr& drawn, const Plate& plate);
  /// The first slot of a formula on the point's side. It has a slope if that is asked for before any draw.
  Index point_slot(const Expr& formula, Index rows);

  /// The coefficient of each feature, by its number. The first feature is 1.
  [[nodiscard]] const std::vector<MapEntry>& coefficients() const { return coefficients_; }
  /// The others, likewise, with the copies of an observation taken to be alike.
  [[nodiscard]] const std::vector<MapEntry>& features() const { return features_; }
  /// The coefficients, and then the point's slots.
  [[nodiscard]] std::vector<MapEntry> point_entries() const;
  [[nodiscard]] SampledProgram finish() const;

 private:
  /// The first slot of each formula that has one, by its hash and its number of rows and copies.
  using Known = std::map<std::tuple<std::uint64_t, Index, Index>, Index>;

  void separate_term(const Expr& term, const Expr& guard, const Plate& plate, std::vector<Term>& products,
                     Expr& remainder);
  void add_product(const Term& term, const Plate& plate);
  void add_remainder(const Expr& remainder, const Plate& plate);
  /// For each copy and row.
  std::vector<Slot> slots_of(const Expr& leaf, const Plate& plate);
  std::vector<Slot> kept_slots_of(const Expr& leaf, const Plate& plate);
  /// The program's inputs start with `first_inputs`, whether or not it uses them.
  DrawStep step(const Expr& target, const Expr& value, const Plate& plate,
                std::span<const Expr> first_inputs = {});

  Expr constant_feature_;
  std::vector<double> constants_;
  Known constant_slots_, point_slots_;
  std::map<std::tuple<std::uint64_t, Index, Index>, Expr> kept_;
  std::vector<MapEntry> coefficients_, features_, slot_entries_;
  Index slot_count_ = 0;
  std::optional<Index> sloped_count_;
  std::vector<DrawStep> draws_, feature_steps_;
  std::vector<RowProgram> remainders_, remainder_slopes_;
};

}  // namespace pirp::sampled
