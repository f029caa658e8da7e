// The record of a named law. Each has one file in families/, and one line in families.def.
#pragma once

#include <functional>
#include <random>
#include <string_view>

#include "host/model/laws/argument_checks.hpp"
#include "host/model/laws/law.hpp"

namespace pirp::model {

using Arguments = std::span<const Expr>;
using Random = std::mt19937_64;
using Draw = std::function<double(Random&)>;

/// A symmetric matrix with a row for each argument. NaN stands for an entry that has no closed form.
using FisherMatrix = std::vector<std::vector<Expr>>;

/// X = `original`, an expression in the variable of `law`.
struct ChangeOfVariable {
  Law law;
  Expr original;
};

/// Only define() is required. The rest are shortcuts and closed forms, without which pirp works numerically.
/// The natural form of an exponential family is read off its density; see natural_form().
class LawFamily {
 public:
  /// What becomes of the law as an argument that grows with n makes it narrow.
  enum class Limit { kUnknown, kNormal, kNotNormal };

  struct Traits {
    std::string_view name;
    /// As the manual writes it. A final "..." allows more, and an argument named law1, law2, ... is a law.
    std::string_view signature;
    /// Lists of arguments, at which the tests of all laws try this one.
    std::vector<std::string_view> examples;
    Limit limit = Limit::kUnknown;
    bool is_vector = false;  ///< It is a law of several numbers; see define_each().
  };

  explicit LawFamily(Traits traits) : traits(std::move(traits)) {}
  virtual ~LawFamily() = default;

  /// Fills in the support, the density and the reach, and the tails, bumps and breaks where it has them.
  virtual void define(Law& law, const ArgumentChecks& need) const = 0;

  /// The laws of its numbers, each given those before it, in consecutive variables.
  [[nodiscard]] virtual std::vector<Law> define_each(Law law) const;

  /// Tails that are too long a formula to be part of every such law; see tails_of().
  [[nodiscard]] virtual std::optional<Tails> costly_tails(const Law&) const { return {}; }

  /// The Fisher information of one draw about the arguments.
  [[nodiscard]] virtual std::optional<FisherMatrix> fisher_information(Arguments) const { return {}; }

  /// E X^power for a power of 1 or more. It is NaN where the integral diverges.
  [[nodiscard]] virtual std::optional<Expr> moment(const Law&, int /*power*/) const { return {}; }

  /// For a count, where it keeps its digits however rare one outcome is.
  [[nodiscard]] virtual std::optional<Expr> variance(Arguments) const { return {}; }

  /// The value below which the law has this mass.
  [[nodiscard]] virtual std::optional<Expr> quantile(Arguments, const Expr& /*level*/) const { return {}; }

  /// Draws at these arguments. If it is empty, they come from the quantile, or from a table of the law.
  [[nodiscard]] virtual Draw sampler(std::span<const double> /*arguments*/) const { return {}; }

  /// The law of the sum of `count` independent values of a feature of the draw, in the draw's own variable.
  [[nodiscard]] virtual std::optional<Law> sum(const Law& /*draw*/, const Expr& /*feature*/,
                                               double /*count*/) const {
    return {};
  }

  /// A draw as a function, free of parameters, of one whose sums are easier.
  [[nodiscard]] virtual std::optional<ChangeOfVariable> simplified(const Law&) const { return {}; }

  /// Whether its last two arguments only shift and stretch one fixed law, which is symmetric about 0.
  [[nodiscard]] virtual bool is_symmetric_location_scale(Arguments) const { return false; }

  Traits traits;
};

namespace families {
#define PIRP_FAMILY(name) const LawFamily& name();
#include "host/model/laws/families.def"
#undef PIRP_FAMILY
}  // namespace families

const std::vector<const LawFamily*>& all_families();

/// The law of one number, given the right number of arguments.
Law make_law(const LawFamily& family, const std::vector<Expr>& arguments, const Expr& variable);

/// Defines a law as a special case of another family. It keeps its own name, arguments and checks.
void define_as(Law& law, const LawFamily& general, const std::vector<Expr>& arguments);

/// The law's tails at any cost. There are none for the user's own density, nor for a count whose masses would
/// have to be added up over very many values, or over a range that has no constant bound.
std::optional<Tails> tails_of(const Law& law);

/// LawFamily::sum() in a new variable, with the draw's checks.
std::optional<Law> law_of_sum(const Law& draw, const Expr& feature, double count, const Expr& variable);

/// X = location + scale Z, where Z has a fixed law that is symmetric about 0.
struct LocationScale {
  Expr location, scale;
  Law standard;
};
std::optional<LocationScale> symmetric_location_scale(const Law& law);

}  // namespace pirp::model
