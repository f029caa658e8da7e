// A model's parameters in the order of their priors, on open ranges that may be unbounded, and may move with
// the parameters before them.
//
// Each has a position on the whole line, so every list of positions is a point of the domain, but for
// `where`. A parameter whose range moves has the position of its share of that range, or of its offset from
// its one end.
#pragma once

#include "host/model/instance.hpp"
#include "host/numerics/open_range.hpp"

namespace pirp::asymptotics {

/// One number: a parameter, or a component of one. Formulas are in inputs, and parameter i is input i.
struct OpenParameter {
  /// In place of a group: what is known, or takes only listed values, has no row in the Fisher information.
  static constexpr int kKnown = -1;

  std::string name;
  const model::Parameter* source = nullptr;
  int group = kKnown;  ///< Those of interest are group 0.
  model::Expr input;
  model::SymbolicInterval ends;
  /// The range, or where that moves, the range of the share or the offset.
  numerics::OpenRange standard;
  std::vector<int> parents;  ///< What its range and its stated prior depend on, directly or not.

  std::optional<model::Law> law;  ///< The stated prior, in the variable kDraw.
  bool has_whole_law = false;     ///< That is normalised, and the range cuts nothing off it.
  /// Where the values are listed. Such a parameter's position is its value.
  std::vector<double> values, weights;

  [[nodiscard]] bool is_listed() const { return !values.empty(); }
  [[nodiscard]] bool moves() const { return !ends.low.is_constant() || !ends.high.is_constant(); }
  /// Its prior comes from the Fisher information.
  [[nodiscard]] bool follows_rule() const { return !law && !is_listed(); }
  /// Of the stated prior, before it is normalised over the range.
  [[nodiscard]] model::Expr log_prior() const {
    return substitute(law->log_density, {{law->variable, input}});
  }
};

class OpenParameters {
 public:
  /// Throws InputError.
  OpenParameters(model::Spec spec, model::Setting setting);
  OpenParameters(const OpenParameters&) = delete;
  OpenParameters& operator=(const OpenParameters&) = delete;
  ~OpenParameters() = default;

  [[nodiscard]] const model::Spec& spec() const { return spec_; }
  [[nodiscard]] const model::Setting& setting() const { return setting_; }
  [[nodiscard]] const std::vector<OpenParameter>& all() const { return all_; }
  [[nodiscard]] const OpenParameter& operator[](int k) const { return all_[k]; }
  [[nodiscard]] int size() const { return static_cast<int>(all_.size()); }
  /// How many are of interest. They come first.
  [[nodiscard]] int dimension() const { return dimension_; }
  [[nodiscard]] int groups() const { return groups_; }
  /// Each is not 0 where the parameters of interest satisfy a clause of `where`.
  [[nodiscard]] const std::vector<model::Expr>& conditions() const { return conditions_; }
  /// Positions within the domain, of order 1, and in no special place.
  [[nodiscard]] const Point& centre() const { return centre_; }

  /// Given the values of the parameters before it.
  [[nodiscard]] numerics::OpenRange range(int k, std::span<const double> values) const;
  /// The logarithm of that range's width, if it moves and has two ends, and else 0.
  [[nodiscard]] double log_stretch(int k, std::span<const double> values) const;
  [[nodiscard]] Point values_at(Point positions) const;
  /// Of one value, given those before it. It is NaN outside the range.
  [[nodiscard]] double position_of(int k, double value, std::span<const double> values) const;
  [[nodiscard]] bool satisfies_where(std::span<const double> values) const;
  /// Of the first `count` parameters.
  [[nodiscard]] std::string describe(std::span<const double> values, int count) const;

  [[nodiscard]] double log_prior(int k, std::span<const double> values) const;
  /// Positions about the peaks and the kinks of a stated prior.
  [[nodiscard]] std::vector<double> landmarks(int k, std::span<const double> values) const;
  /// Throws InputError if a range is empty there, or a stated prior invalid.
  void check(std::span<const double> values) const;

  /// The model with these finite ranges for the parameters that `is_replaced` picks, and without `where`.
  [[nodiscard]] model::Spec with_ranges(const std::vector<numerics::OpenRange>& ranges,
                                        const std::function<bool(const OpenParameter&)>& is_replaced) const;
  /// A box about the centre, on which every law is valid.
  [[nodiscard]] std::vector<numerics::OpenRange> core() const;
  /// The same about other positions.
  [[nodiscard]] std::vector<numerics::OpenRange> box_about(const Point& positions, double radius) const;

 private:
  struct Compiled {
    model::Function ends, log_prior, landmarks;
  };

  void add(const model::Parameter& parameter, const model::Scope& constants);
  void add_stated_prior(OpenParameter& parameter, Index component);
  void add_parents(OpenParameter& parameter) const;
  [[nodiscard]] int next_group(const OpenParameter& parameter) const;
  void find_centre();

  model::Spec spec_;
  model::Setting setting_;
  model::Scope scope_;
  std::vector<OpenParameter> all_;
  std::vector<Compiled> compiled_;
  int dimension_ = 0, groups_ = 0;
  std::vector<model::Expr> conditions_;
  std::vector<model::Function> compiled_conditions_;
  Point centre_;
};

/// Whether the model needs these in place of an Instance: a range of interest is unbounded, or a parameter is
/// conditional.
bool has_open_parameters(const model::Spec& spec, const model::Setting& setting);

}  // namespace pirp::asymptotics
